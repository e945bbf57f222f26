#include "collectors/sanitizer/problems.h"

#include <atomic>

#include "collectors/sanitizer/library.h"
#include "collectors/warning.h"

// A driver loads no code from the nvcc of a later major release.
#if CUDA_VERSION >= 13000
#define ACCELKIT_PATCHES_NEED "CUDA 13"
#else
#define ACCELKIT_PATCHES_NEED "CUDA 12"
#endif

namespace accelkit::sanitizer {
namespace {

constinit std::atomic<uint32_t> reported = 0;

const char* sentence_for(Problem problem) {
  switch (problem) {
    case Problem::silence:
      return "CUDA work may be missing: libsanitizer-public.so reported nothing. If it does not "
             "suit the driver, set ACCELKIT_SANITIZER to the path of one that does";
    case Problem::patching:
      return "Some kernels were not observed, since they could not be patched. That needs sm_75 or "
             "later, a driver for " ACCELKIT_PATCHES_NEED
             " or later, and a libsanitizer-public.so that suits it; ACCELKIT_SANITIZER names one";
    case Problem::preparing:
      return "Some launches were not observed, since counters could not be set up on the device";
    case Problem::reading:
      return "Some launches were not observed, since their counters could not be read back. A "
             "kernel may have failed";
    case Problem::hidden_routes:
      return "Some kernels use tensor maps (TMA), textures or other accesses that cannot be "
             "patched. Those accesses were not observed";
    case Problem::unknown_code:
      return "Some kernels count as observed in part, since their code could not be searched for "
             "accesses that cannot be patched";
    case Problem::full_table:
      return "Some launches were observed only in part, since the device's table of counters was "
             "full. Later ones got a larger table";
    case Problem::graph_identity:
      return "The kernels of a graph could be told apart only by their code, so they count as "
             "observed in part";
    case Problem::graph_memory:
      return "Accesses to memory that a graph itself allocates count as outside all allocations";
    case Problem::graph_contexts:
      return "Graphs with kernels in several contexts were not observed";
    case Problem::device_graph:
      return "Graphs that are launched from the device were not observed";
    case Problem::host_memory:
      break;
  }
  return "Some launches or allocations were not observed, since the host had no memory left";
}

}  // namespace

void report(Problem problem, SanitizerResult cause) {
  const uint32_t bit = 1U << static_cast<int>(problem);
  if ((reported.fetch_or(bit) & bit) != 0) return;
  if (cause == SANITIZER_SUCCESS) {
    warn("%s.", sentence_for(problem));
  } else {
    warn("%s (%s).", sentence_for(problem), name_of(cause));
  }
}

}  // namespace accelkit::sanitizer
