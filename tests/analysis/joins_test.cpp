// The sweeps against their definitions, on small traces full of ties and overlaps.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <bitset>
#include <numeric>
#include <set>

#include "analysis/activity.h"
#include "analysis/communication.h"
#include "analysis/projection.h"
#include "analysis/window_activity.h"
#include "properties.h"

namespace accelkit {
namespace {

Event timed(int64_t start, int64_t duration) {
  Event event;
  event[Value::start] = start;
  event[Value::duration] = duration;
  return event;
}

bool encloses(const Events& outer, RowIndex a, const Events& inner, RowIndex b) {
  return outer[Ref::thread][a] == inner[Ref::thread][b] && outer.start(a) <= inner.start(b) &&
         outer.end(a) >= inner.end(b);
}

// A kernel's correlation id is its call's row.
Trace random_trace() {
  Needs needs;
  Projection::add_needs(needs);
  Trace trace(needs);
  trace.threads.resize(3);
  for (uint32_t thread = 1; thread < 3; ++thread) {
    for (int time = pick(9); time < 60; time += pick(9)) {
      Event call = timed(time, pick(4));
      time += static_cast<int>(call[Value::duration]);
      call[Ref::thread] = thread;
      call[Value::correlation] = trace[Kind::call].size();
      trace[Kind::call].append(call);
      for (int count = pick(3); count > 0; --count) {
        Event kernel = timed(pick(100), pick(10));
        kernel[Value::correlation] = call[Value::correlation];
        trace[Kind::kernel].append(kernel);
      }
      if (trace[Kind::call].size() > 100) break;
    }
  }
  for (int count = pick(25); count > 0; --count) {
    Event range = timed(pick(50), pick(30));
    range[Ref::thread] = 1 + pick(2);
    trace[Kind::range].append(range);
  }
  return trace;
}

RC_GTEST_PROP(Projection, SpansTheWorkOfTheCallsInside, ()) {
  const Trace trace = random_trace();
  const Events& kernels = trace[Kind::kernel];
  using Answer = std::map<RowIndex, std::tuple<int64_t, int64_t, size_t>>;
  Answer expected;
  for (RowIndex range = 0; range < trace[Kind::range].size(); ++range) {
    Interval span{1000, -1};
    std::set<RowIndex> calls;
    for (RowIndex kernel = 0; kernel < kernels.size(); ++kernel) {
      const auto call = static_cast<RowIndex>(kernels[Value::correlation][kernel]);
      if (!encloses(trace[Kind::range], range, trace[Kind::call], call)) continue;
      calls.insert(call);
      span = hull(span, {kernels.start(kernel), kernels.end(kernel)});
    }
    if (!calls.empty()) expected[range] = {span.start, span.end, calls.size()};
  }
  Answer found;
  for (const auto& [range, span, calls] : project_ranges(trace, Ownership::with_backward).ranges)
    found[range] = {span.start, span.end, calls};
  RC_ASSERT(found == expected);
}

RC_GTEST_PROP(RangeTree, TheParentIsTheShortestEnclosingRange, ()) {
  const Trace trace = random_trace();
  const Events& ranges = trace[Kind::range];
  const RangeTree tree = nest_ranges(trace, ranges_by_thread(trace));
  for (RowIndex child = 0; child < ranges.size(); ++child) {
    int64_t shortest = 1000;
    for (RowIndex other = 0; other < ranges.size(); ++other) {
      const bool is_later_twin = other >= child && encloses(ranges, child, ranges, other);
      if (encloses(ranges, other, ranges, child) && !is_later_twin)
        shortest = std::min(shortest, ranges.duration(other));
    }
    const RowIndex parent = tree.parent[child];
    RC_ASSERT((parent == no_row ? 1000 : ranges.duration(parent)) == shortest);
    if (parent != no_row) RC_ASSERT(encloses(ranges, parent, ranges, child));
    RC_ASSERT(tree.level[child] == (parent == no_row ? 0 : tree.level[parent] + 1));
  }
}

using Instants = std::bitset<128>;

Instants instants_of(Interval time) {
  Instants instants;
  for (int64_t i = time.start; i < time.end; ++i) instants.set(i);
  return instants;
}

// Random work and pauses, with the instants that each covers.
struct Workload {
  explicit Workload(int devices) {
    Needs needs;
    add_window_activity_needs(needs);
    trace = StoredTrace(needs);
    trace.devices = {{0, 0}, {1, 1}};
    for (int count = pick(20); count >= 0; --count) {
      const int sort = pick(3);
      Event event = timed(pick(100), pick(20));
      event[Ref::name] = trace.names.intern(sort == 1 ? "ncclKernel_AllReduce" : "gemm");
      event[Ref::device] = pick(devices);
      trace[sort == 2 ? Kind::copy : Kind::kernel].append(event);
      covered[sort] |=
          instants_of({event[Value::start], event[Value::start] + event[Value::duration]});
    }
    for (int time = pick(60); time < 100; time += 10 + pick(60)) {
      trace.pauses.push_back({time, time + 1 + pick(9)});
      paused |= instants_of(trace.pauses.back());
    }
    trace.close();
    mark_communication(trace);
  }

  void check(const Activity& found) const {
    const auto length = [&](Instants instants) {
      return static_cast<int64_t>((instants & instants_of(found.span)).count());
    };
    const Instants busy = covered[0] | covered[1] | covered[2];
    RC_ASSERT(found.compute == length(covered[0]));
    RC_ASSERT(found.communication == length(covered[1]));
    RC_ASSERT(found.exposed_communication == length(covered[1] & ~covered[0]));
    RC_ASSERT(found.busy() == length(busy));
    RC_ASSERT(found.idle() == length(~busy & ~paused));
  }

  TinySlices slices;
  StoredTrace trace;
  std::array<Instants, 3> covered;  // compute, communication, memory
  Instants paused;
};

RC_GTEST_PROP(Activity, CountsEachInstantOnce, ()) {
  const Workload work(2);
  const Activity found = measure_activity(work.trace).any_device;
  work.check(found);
  for (const Instants& instants : work.covered)
    RC_ASSERT((instants & ~instants_of(found.span)).none());
}

RC_GTEST_PROP(Activity, IsCutAtTheEndsOfWindows, ()) {
  Workload work(1);
  for (int count = pick(4); count > 0; --count) {
    Event call = timed(pick(100), pick(20));
    call[Ref::name] = work.trace.names.intern("MPI_Barrier");
    call[Ref::exchange] = static_cast<uint32_t>(Exchange::collective);
    work.trace[Kind::communication].append(call);
    work.covered[1] |=
        instants_of({call[Value::start], call[Value::start] + call[Value::duration]});
  }
  work.trace.close();
  std::vector<Interval> windows;
  for (int64_t time = pick(9); time < 100 && windows.size() < 20;
       time = windows.back().end + pick(3))
    windows.push_back({time, time + pick(25)});
  const std::vector<Activity> found = activity_in(work.trace, survey_devices(work.trace), windows);
  for (size_t i = 0; i < windows.size(); ++i) {
    RC_ASSERT(found[i].span == windows[i]);
    work.check(found[i]);
  }
}

RC_GTEST_PROP(Activity, TheNamesOfExposedCommunicationAddUpToIt, ()) {
  const Workload work(1);
  const int64_t start = pick(60);
  const Interval window{start, start + pick(60)};
  const std::vector<int64_t> times =
      exposed_communication_by_name(work.trace, survey_devices(work.trace), window);
  const Instants exposed = work.covered[1] & ~work.covered[0] & instants_of(window);
  RC_ASSERT(std::reduce(times.begin(), times.end()) == static_cast<int64_t>(exposed.count()));
}

}  // namespace
}  // namespace accelkit
