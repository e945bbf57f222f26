#include "analysis/autograd.h"

#include <map>
#include <numeric>

#include "base/text.h"
#include "model/kernel_names.h"

namespace accelkit {
namespace {

enum class RangeRole : uint8_t { unknown, other, autograd_node, training_loop };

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
};

std::vector<ThreadEvidence> gather_evidence(const Trace& trace, std::span<const RowIndex> ranges) {
  const Events& events = trace[Kind::range];
  std::vector<ThreadEvidence> threads(trace.threads.size());
  std::vector<RangeRole> roles(trace.names.size());
  std::pair<uint32_t, int64_t> covered_to{0, no_value};
  for (const RowIndex range : ranges) {
    const uint32_t thread = events[Ref::thread][range];
    RangeRole& role = roles[events[Ref::name][range]];
    if (role == RangeRole::unknown) role = role_of(trace.name(Kind::range, range));
    ThreadEvidence& evidence = threads[thread];
    evidence.runs_training_loop |= role == RangeRole::training_loop;
    if (std::pair(thread, events.start(range)) < covered_to) continue;
    covered_to = {thread, events.end(range)};
    ++evidence.outermost_ranges;
    if (role == RangeRole::autograd_node) ++evidence.outermost_nodes;
  }
  for (const uint32_t thread : trace[Kind::call][Ref::thread]) ++threads[thread].calls;
  return threads;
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
  const std::vector<ThreadEvidence> threads = gather_evidence(trace, ranges);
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

}  // namespace accelkit
