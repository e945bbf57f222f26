#include "analysis/sample_alignment.h"

#include <gtest/gtest.h>

#include <random>

#include "model/interval_set.h"

namespace accelkit {
namespace {

constexpr int64_t millisecond = 1'000'000;
constexpr int64_t step = 22 * millisecond;
constexpr int64_t sleep_time = 10 * millisecond;
constexpr int64_t steps = 400;
constexpr StackId in_operator = 1;
constexpr StackId in_pause = 2;

// Each step pauses and then runs an operator. Samples with the same stack make one row.
StoredTrace sampled_loop(int64_t mean_interval = 20 * millisecond) {
  constexpr std::array kinds{Kind::range, Kind::call, Kind::communication, Kind::sample};
  StoredTrace trace(Needs()
                        .add(kinds, {Value::start, Value::duration, Ref::thread, Ref::stack})
                        .add(Kind::range, {Ref::name}));
  for (const int32_t line : {1, 2, 3})
    trace.stacks.push(
        0, trace.stacks.intern(
               {.file = "job.py", .line = line, .function = "main", .owner = CodeOwner::user}));
  const auto add = [&](Kind kind, Interval time, StackId stack) {
    Event event;
    event[Value::start] = time.start;
    event[Value::duration] = time.length();
    event[Ref::stack] = stack;
    event[Ref::name] = trace.names.intern("aten::mm");
    trace[kind].append(event);
  };
  for (int64_t i = 0; i < steps; ++i)
    add(Kind::range, {i * step + sleep_time, (i + 1) * step}, in_operator);
  std::mt19937 random(1);
  std::uniform_int_distribution<int64_t> interval(mean_interval * 7 / 10, mean_interval * 13 / 10);
  for (int64_t start = 0, taken = 0; taken < steps * step;) {
    const int64_t next = taken + interval(random);
    const bool is_in_pause = taken % step < sleep_time;
    if (is_in_pause != (next % step < sleep_time) || next >= steps * step) {
      add(Kind::sample, {start, (taken + next) / 2}, is_in_pause ? in_pause : in_operator);
      start = (taken + next) / 2;
    }
    taken = next;
  }
  trace.close();
  return trace;
}

double share_of_pauses_in_their_own_line(const StoredTrace& trace) {
  const Events samples = trace[Kind::sample].load(trace[Kind::sample].fields());
  int64_t time = 0;
  for (RowIndex row = 0; row < samples.size(); ++row) {
    for (int64_t start = 0; samples[Ref::stack][row] == in_pause && start < steps * step;
         start += step)
      time += overlap_length(samples.time(row), {start, start + sleep_time});
  }
  return static_cast<double>(time) / static_cast<double>(steps * sleep_time);
}

TEST(SampleAlignment, GivesAPauseBetweenOperatorsToItsOwnLine) {
  for (const int64_t interval : {10, 20, 35}) {
    const StoredTrace trace = sampled_loop(interval * millisecond);
    EXPECT_LT(share_of_pauses_in_their_own_line(trace), 0.8) << interval;
    EXPECT_GT(share_of_pauses_in_their_own_line(with_aligned_samples(trace)), 0.9) << interval;
  }
}

int64_t time_in(const StoredTrace& trace, Interval window) {
  const Events samples = trace[Kind::sample].starting_in(all_time, trace[Kind::sample].fields());
  int64_t time = 0;
  for (RowIndex row = 0; row < samples.size(); ++row) {
    EXPECT_TRUE(row == 0 || samples.start(row) >= samples.end(row - 1));
    time += overlap_length(samples.time(row), window);
  }
  return time;
}

TEST(SampleAlignment, GivesEachInstantToOneRow) {
  const Interval window{step, (steps - 1) * step};
  EXPECT_EQ(time_in(with_aligned_samples(sampled_loop()), window), window.length());
}

TEST(SampleAlignment, KeepsTheWholeOfARowThatSpansManyGaps) {
  StoredTrace trace = sampled_loop();
  Event row;
  row[Value::start] = 0;
  row[Value::duration] = 40 * step + sleep_time;
  row[Ref::stack] = in_pause;
  trace[Kind::sample] = EventStore(trace[Kind::sample].fields());
  trace[Kind::sample].append(row);
  trace[Kind::sample].close();
  EXPECT_EQ(time_in(with_aligned_samples(trace), {0, 40 * step}), 40 * step);
}

TEST(SampleAlignment, GivesNobodyTheTimeThatWasNotRecorded) {
  StoredTrace trace = sampled_loop();
  trace.pauses = {{100 * step + millisecond, 100 * step + sleep_time - millisecond}};
  EXPECT_EQ(time_in(with_aligned_samples(trace), trace.pauses[0]), 0);
}

TEST(SampleAlignment, KeepsAHangOutOfTheStepsBeforeIt) {
  constexpr StackId in_hang = 3;
  StoredTrace trace = sampled_loop();
  Event hang;
  hang[Value::start] = (steps - 1) * step;
  hang[Value::duration] = 1000 * millisecond;
  hang[Ref::stack] = in_hang;
  trace[Kind::sample] = EventStore(trace[Kind::sample].fields());
  trace[Kind::sample].append(hang);
  trace[Kind::sample].close();
  const Trace aligned = with_aligned_samples(trace).load();
  ASSERT_EQ(aligned[Kind::sample].size(), 1);
  EXPECT_EQ(aligned[Kind::sample].time(0),
            (Interval{steps * step, (steps - 1) * step + 1000 * millisecond}));
}

}  // namespace
}  // namespace accelkit
