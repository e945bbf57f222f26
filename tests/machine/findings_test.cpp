#include <gmock/gmock.h>

#include "base/numbers.h"
#include "model/counters.h"
#include "model/labels.h"
#include "model/trace_builder.h"
#include "reports/report.h"

namespace accelkit {
namespace {

using namespace counter;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr int64_t millisecond = 1'000'000;
constexpr int64_t step = 100 * millisecond;
constexpr int64_t steps = 100;

using Levels = std::map<std::string_view, int64_t>;

// In each step a rank works, and then waits for the others. Times are parts of a step, in percent.
struct MadeUpRank {
  int64_t working = 90;
  std::optional<int64_t> working_in_each_fifth = {};
  std::optional<int64_t> waiting = 0;  // for a CPU
  Numbers cpus = {0, 1, 2, 3};
  std::string host = "node";
  Levels process = {};
  Levels gpu = {};  // It has one if this is not empty.
  int64_t host_before_gpu = 0;
  int64_t helper_running = 0;
  int64_t helper_waiting = 0;
  bool is_sampled = true;
};

StoredTrace trace_of(const MadeUpRank& rank, int64_t number, const Needs& needs) {
  TraceBuilder builder(needs);
  builder.trace.rank = number;
  Process description{100, builder.name(rank.host), std::vector<bool>(8)};
  for (const int cpu : rank.cpus) description.cpus[cpu] = true;
  const uint32_t process = builder.intern_process({1}, description);
  const uint32_t device =
      rank.gpu.empty()
          ? 0
          : builder.intern_device(
                {1}, {0, 0, builder.name("H100"), builder.name("0000:0" + std::to_string(number))});
  const auto add = [&](Kind kind, std::string_view name, int64_t tid, Interval time,
                       int64_t value = 0) {
    Event event;
    event[Value::start] = time.start;
    event[Value::duration] = time.length();
    event[Value::value] = value;
    event[Ref::name] = builder.name(name);
    event[Ref::unit] = builder.name(unit_of_counter(name));
    event[Ref::process] = process;
    event[Ref::thread] = builder.intern_thread(process, tid);
    event[Ref::device] = kind == Kind::kernel || rank.gpu.contains(name) ? device : 0;
    if (kind == Kind::communication)
      event[Ref::exchange] = static_cast<uint32_t>(Exchange::collective);
    if (builder.wants(kind) && (kind != Kind::counter || rank.is_sampled)) builder.add(kind, event);
  };
  for (int64_t start = 0; start < steps * step; start += step) {
    const Interval whole{start, start + step};
    const int64_t working =
        start / step % 5 == 4 ? rank.working_in_each_fifth.value_or(rank.working) : rank.working;
    const int64_t arrival = start + working * millisecond;
    if (device != 0)
      add(Kind::kernel, "work", 100, {start + rank.host_before_gpu * millisecond, arrival});
    add(Kind::communication, "MPI_Allreduce", 100, {arrival, whole.end});
    add(Kind::counter, cpu_time, 100, whole, step - rank.waiting.value_or(0) * millisecond);
    if (rank.waiting) add(Kind::counter, run_queue_wait, 100, whole, *rank.waiting * millisecond);
    if (rank.helper_running == 0) continue;
    add(Kind::counter, cpu_time, 101, whole, rank.helper_running * millisecond);
    add(Kind::counter, run_queue_wait, 101, whole, rank.helper_waiting * millisecond);
  }
  for (const Levels& levels : {rank.process, rank.gpu}) {
    for (const auto& [name, value] : levels)
      add(Kind::counter, name, no_value, {0, steps * step}, value);
  }
  builder.trace.close();
  return std::move(builder.trace);
}

// Returns "Where | Evidence | Advice" of each of the rule's findings, on a line of its own.
std::string found(std::string_view rule, const std::vector<MadeUpRank>& ranks) {
  Job job;
  for (const MadeUpRank& rank : ranks)
    job.ranks.emplace_back(std::bind_front(trace_of, rank, std::ssize(job.ranks)));
  std::string text;
  make_report(parse_report_choice("findings"), {job}, {}, std::make_shared<Warnings>())
      .tables[0]
      .rows([&](const Row& row) {
        if (std::get<std::string>(row[0]) != rule) return;
        for (const size_t column : {4, 5, 6})
          text += std::get<std::string>(row[column]) + (column < 6 ? " | " : "\n");
      });
  return text;
}

Levels contended(int64_t cpus, int64_t demand, int64_t by_others) {
  return {{contended_cpus, cpus}, {cpu_demand, demand}, {cpu_use_by_others, by_others}};
}

Levels gpu_at(int64_t clock, std::string_view reason = utilisation, int64_t limit = 700) {
  Levels levels{{device_clock, clock}, {maximum_clock, 1980},      {temperature, 88},
                {power_limit, limit},  {default_power_limit, 700}, {utilisation, 100}};
  levels[reason] = 100;
  return levels;
}

TEST(CpuContention, NamesTheCause) {
  const auto with = [](const Levels& levels) {
    return found("cpu-contention", {{.waiting = 40, .process = levels}});
  };
  EXPECT_THAT(
      with(contended(4, 800, 5)),
      AllOf(HasSubstr("the main thread on node | It waited for a CPU for 3.96 s of 9.90 s."),
            HasSubstr("8.0 of its threads were ready to run on 4 CPUs"),
            HasSubstr("at most 4 threads busy: OMP_NUM_THREADS")));
  EXPECT_THAT(with(contended(1, 400, 0)), HasSubstr("check OMP_PLACES"));
  EXPECT_THAT(with(contended(4, 100, 340)),
              HasSubstr("Other processes took 85% of its 4 CPUs (0-3)"));
  Levels quota = contended(4, 800, 5);
  quota.insert({{cpu_quota, 250}, {throttled_by_quota, 90}});
  EXPECT_THAT(with(quota), AllOf(HasSubstr("quota, of 2.5 CPUs, ran out in 90%"),
                                 HasSubstr("at most 2 threads")));
}

TEST(CpuContention, TellsOtherRanksFromOtherProcesses) {
  MadeUpRank rank{.waiting = 50, .cpus = {0, 1}, .process = contended(2, 200, 100)};
  rank.helper_running = rank.helper_waiting = 50;
  EXPECT_THAT(found("cpu-contention", {rank, rank}),
              AllOf(HasSubstr("1 other rank took 50%"), HasSubstr("2 ranks on 1 host"),
                    HasSubstr("mpirun -n 2 accelkit run")));
  MadeUpRank elsewhere = rank;
  elsewhere.host = "other";
  EXPECT_THAT(found("cpu-contention", {rank, elsewhere}), HasSubstr("Other processes"));
}

TEST(CpuContention, LeavesTooManyRanksToSharedCores) {
  const MadeUpRank rank{.waiting = 50, .cpus = {0}, .process = contended(1, 100, 50)};
  EXPECT_NE(found("shared-cores", {rank, rank}), "");
  EXPECT_EQ(found("cpu-contention", {rank, rank}), "");
}

TEST(CpuContention, IsSilentIfNoWaitHoldsTheRankUp) {
  const Levels busy = contended(4, 100, 340);
  EXPECT_EQ(found("cpu-contention", {{}}), "");
  EXPECT_EQ(found("cpu-contention", {{.waiting = 5, .process = busy}}), "");
  EXPECT_EQ(found("cpu-contention", {{.waiting = std::nullopt, .process = busy}}), "");
  EXPECT_EQ(found("cpu-contention", {{.waiting = 40, .process = contended(4, 100, 20)}}), "");
  MadeUpRank helped{.process = busy, .helper_running = 5, .helper_waiting = 30};
  EXPECT_EQ(found("cpu-contention", {helped}), "");
  helped.helper_running = 70;
  EXPECT_THAT(found("cpu-contention", {helped}), HasSubstr("thread 101 on node"));
  MadeUpRank on_gpu{.waiting = 40, .process = busy, .gpu = gpu_at(1980)};
  EXPECT_EQ(found("cpu-contention", {on_gpu}), "");
  on_gpu.host_before_gpu = 50;
  EXPECT_NE(found("cpu-contention", {on_gpu}), "");
}

TEST(Throttled, NamesTheReasonAndTheClockToExpect) {
  const MadeUpRank sound{.gpu = gpu_at(1700, throttled_by_power)};
  EXPECT_THAT(
      found("throttled", {sound, {.gpu = gpu_at(1200, throttled_by_heat)}}),
      HasSubstr("device 0 (0000:01) of rank 1 on node | Heat (up to 88 C) held it at 1200 MHz "
                "for 100% of its working time. Others of its model ran at 1700 MHz."));
  EXPECT_THAT(found("throttled", {{.gpu = gpu_at(500, throttled_by_hardware)}}),
              AllOf(HasSubstr("Its highest clock is 1980 MHz"), HasSubstr("power supply")));
  const MadeUpRank capped{.gpu = gpu_at(1300, throttled_by_power, 400)};
  EXPECT_THAT(found("throttled", {capped, capped}),
              AllOf(HasSubstr("400 W, below its default of 700 W"), HasSubstr("2 devices")));
  EXPECT_THAT(found("throttled", {sound, {.gpu = gpu_at(1400, throttled_by_power)}}),
              HasSubstr("Its power limit of 700 W held it at 1400 MHz"));
}

TEST(Throttled, IsSilentOnHealthyDevices) {
  const MadeUpRank capped{.gpu = gpu_at(1400, throttled_by_power)};
  EXPECT_EQ(found("throttled", {capped}), "");
  EXPECT_EQ(found("throttled", {capped, capped, {.gpu = gpu_at(1320, throttled_by_power)}}), "");
  EXPECT_EQ(found("throttled", {{.gpu = gpu_at(1100, throttled_by_setting)}}), "");
  EXPECT_EQ(found("throttled", {{.gpu = gpu_at(1965, throttled_by_heat)}}), "");
  MadeUpRank idle{.gpu = gpu_at(210, throttled_by_hardware)};
  idle.gpu[utilisation] = 0;
  EXPECT_EQ(found("throttled", {idle}), "");
}

TEST(Straggler, IsToldWhatItsClockExplains) {
  const MadeUpRank early{.working = 50, .gpu = gpu_at(1980)};
  EXPECT_THAT(found("straggler", {early, {.working = 99, .gpu = gpu_at(1000, throttled_by_heat)}}),
              AllOf(HasSubstr("ran at 1000 MHz and the others' at 1980 MHz. Heat"),
                    HasSubstr("| Have its cooling checked")));
  EXPECT_THAT(
      found("straggler", {early, {.working = 99, .gpu = gpu_at(1000, throttled_by_setting)}}),
      HasSubstr("nvidia-smi -rgc"));
  MadeUpRank loaded{.working = 99, .gpu = gpu_at(1950, throttled_by_power)};
  EXPECT_THAT(found("straggler", {early, loaded}),
              HasSubstr("does not explain that. | Give it less of the work.\n"));
  loaded.is_sampled = false;
  EXPECT_THAT(found("straggler", {early, loaded}), HasSubstr("check its device's clocks"));
}

TEST(Straggler, IsToldWhatItsWaitForACpuExplains) {
  const MadeUpRank early{.working = 50, .cpus = {4}};
  MadeUpRank late{.working = 99, .waiting = 48, .cpus = {0}, .process = contended(1, 100, 48)};
  EXPECT_THAT(found("straggler", {early, late}),
              AllOf(HasSubstr("It waited 4.70 s for a CPU"), HasSubstr("Other processes took 48%"),
                    Not(HasSubstr("less of the work"))));
  MadeUpRank spinning = early;
  spinning.waiting = 40;
  EXPECT_THAT(found("straggler", {spinning, late}), HasSubstr("Other processes took 48%"));
  late.waiting = 1;
  EXPECT_THAT(found("straggler", {early, late}),
              HasSubstr("hardly longer than the others. | Give it less of the work.\n"));
  late.waiting.reset();
  EXPECT_THAT(found("straggler", {early, late}), HasSubstr("cores of its own"));
}

// The late rank costs the other 39% of the time, but takes only 29% more of it.
TEST(Straggler, HasItsWaitForACpuSetAgainstItsExtraTime) {
  const MadeUpRank early{.working = 50, .working_in_each_fifth = 99, .cpus = {4}};
  const MadeUpRank late{.working = 99,
                        .working_in_each_fifth = 50,
                        .waiting = 17,
                        .cpus = {0},
                        .process = contended(1, 100, 17)};
  EXPECT_THAT(found("straggler", {early, late}),
              AllOf(HasSubstr("Other processes took 17%"), Not(HasSubstr("less of the work"))));
}

}  // namespace
}  // namespace accelkit
