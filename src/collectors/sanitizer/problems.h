// Why accesses were not observed. Each becomes a warning, the first time that it happens.
#pragma once

#include <sanitizer_result.h>

namespace accelkit::sanitizer {

enum class Problem {
  silence,
  patching,
  preparing,
  reading,
  hidden_routes,
  unknown_code,
  full_table,
  graph_identity,
  graph_memory,
  graph_contexts,
  device_graph,
  host_memory,
};

void report(Problem problem, SanitizerResult cause = SANITIZER_SUCCESS);

// Reports the problem if the call failed.
inline bool succeeds(SanitizerResult result, Problem problem) {
  if (result != SANITIZER_SUCCESS) report(problem, result);
  return result == SANITIZER_SUCCESS;
}

}  // namespace accelkit::sanitizer
