#include "analysis/autograd.h"

#include <map>
#include <numeric>

#include "analysis/ranges.h"
#include "base/text.h"
#include "model/kernel_names.h"
#include "model/slices.h"

namespace accelkit {
namespace {

enum class RangeRole : uint8_t { other, autograd_node, training_loop };

RangeRole role_of(std::string_view range) {
  if (is_autograd_node(range)) return RangeRole::autograd_node;
  const bool is_in_loop = range.starts_with("Optimizer.step") ||
                          range.starts_with("ProfilerStep") ||
                          folded(range).find("backward") != std::string::npos;
  return is_in_loop && range.find("::") == range.npos ? RangeRole::training_loop : RangeRole::other;
}

struct ThreadEvidence {
  int64_t outermost_ranges = 0;
  int64_t outermost_nodes = 0;
  bool runs_training_loop = false;
  int64_t calls = 0;
  int64_t covered_to = no_value;  // the end of its last outermost range
};

// Gathers the evidence from a whole trace, or from its slices in order.
class Evidence {
 public:
  explicit Evidence(const TraceInfo& trace)
      : threads(trace.threads.size()), role_of_(trace.names, role_of) {}

  void add(const Trace& trace, std::span<const RowIndex> ranges) {
    const Events& events = trace[Kind::range];
    for (const RowIndex range : ranges) {
      const RangeRole role = role_of_(events[Ref::name][range]);
      ThreadEvidence& evidence = threads[events[Ref::thread][range]];
      evidence.runs_training_loop |= role == RangeRole::training_loop;
      if (events.start(range) < evidence.covered_to) continue;
      evidence.covered_to = events.end(range);
      ++evidence.outermost_ranges;
      if (role == RangeRole::autograd_node) ++evidence.outermost_nodes;
    }
    for (const uint32_t thread : trace[Kind::call][Ref::thread]) ++threads[thread].calls;
  }

  std::vector<ThreadEvidence> threads;

 private:
  NameCache<RangeRole> role_of_;
};

std::vector<uint32_t> callers_from(const TraceInfo& trace,
                                   std::span<const ThreadEvidence> threads) {
  // The caller runs the nodes of CPU tensors itself, but it also runs as many forward operators.
  const auto is_autograd = [&](uint32_t thread) {
    return trace.names[trace.threads[thread].name].find("pt_autograd") != std::string::npos ||
           4 * threads[thread].outermost_nodes > 3 * threads[thread].outermost_ranges;
  };
  const auto likelihood = [&](uint32_t thread) {
    return std::pair(threads[thread].runs_training_loop, threads[thread].calls);
  };

  std::map<uint32_t, uint32_t> caller_in_process;
  for (uint32_t thread = 0; thread < threads.size(); ++thread) {
    if (threads[thread].outermost_ranges == 0 || is_autograd(thread)) continue;
    uint32_t& caller =
        caller_in_process.try_emplace(trace.threads[thread].process, thread).first->second;
    if (likelihood(thread) > likelihood(caller)) caller = thread;
  }
  std::vector<uint32_t> callers(threads.size());
  std::iota(callers.begin(), callers.end(), 0);
  for (uint32_t thread = 0; thread < threads.size(); ++thread) {
    const auto caller = caller_in_process.find(trace.threads[thread].process);
    if (caller != caller_in_process.end() && is_autograd(thread)) callers[thread] = caller->second;
  }
  return callers;
}

}  // namespace

bool is_autograd_node(std::string_view range) {
  if (range.starts_with("autograd::engine::") || range.starts_with("torch::autograd::"))
    return true;
  const std::string_view name = without_call_ids(range);
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  return stem.ends_with("Backward") && stem != "Backward" && stem.find(' ') == stem.npos;
}

std::vector<uint32_t> find_backward_callers(const Trace& trace, std::span<const RowIndex> ranges) {
  Evidence evidence(trace);
  evidence.add(trace, ranges);
  return callers_from(trace, evidence.threads);
}

std::vector<uint32_t> find_backward_callers(const StoredTrace& trace) {
  Evidence evidence(trace);
  if (trace[Kind::range].empty()) return callers_from(trace, evidence.threads);
  Needs needs;
  needs.add(Kind::range, {Value::start, Value::duration, Ref::name, Ref::thread, Ref::style});
  needs.add(Kind::call, {Value::start, Ref::thread});
  scan_slices(trace, needs, [&](const Slice& slice, Turn& turn) {
    const Column<RowIndex> ranges = ranges_by_thread(slice);
    turn.wait();
    evidence.add(slice, ranges);
  });
  return callers_from(trace, evidence.threads);
}

}  // namespace accelkit
