#include "replay/host_lanes.h"

#include <numeric>

#include "analysis/autograd.h"
#include "analysis/main_threads.h"

namespace accelkit::replay {

HostLanes::HostLanes(const StoredTrace& trace, const Steps& steps)
    : of_thread(trace.threads.size()), of_process(trace.processes.size()) {
  const std::vector<ThreadUse> uses = survey_threads(trace);
  const auto is_used = [](const ThreadUse& use) { return use.launches || use.waits; };
  std::iota(of_thread.begin(), of_thread.end(), 0);
  if (std::ranges::count_if(uses, is_used) > 1) of_thread = find_backward_callers(trace);

  const std::vector<uint32_t> candidates = main_thread_candidates(uses, steps, of_thread);
  for (auto thread = candidates.rbegin(); thread != candidates.rend(); ++thread)
    of_process[trace.threads[*thread].process] = *thread;
  for (uint32_t thread = 0; thread < uses.size(); ++thread) {
    if (uses[thread].launches && !uses[thread].waits)
      of_thread[thread] = of_process[trace.threads[thread].process];
  }
  main = of_thread[candidates.front()];
}

}  // namespace accelkit::replay
