#include "capture/rank.h"

#include <climits>
#include <cstdlib>

#include "capture/launchers.h"

namespace accelkit::capture {
namespace {

int32_t number_in(const char* variable) {
  const char* text = getenv(variable);
  if (text == nullptr) return -1;
  char* end = nullptr;
  const long number = strtol(text, &end, 10);
  return end == text || *end != '\0' || number < 0 || number > INT_MAX
             ? -1
             : static_cast<int32_t>(number);
}

// A container's environment may hold RANK and the counts for a torchrun that has yet to start.
bool is_in_use(const Convention& convention) {
  const bool needs_local_rank =
      convention.launcher == Launcher::torchrun || convention.launcher == Launcher::deepspeed;
  return getenv(convention.witness) != nullptr && !only_repeats_jsrun(convention) &&
         (!needs_local_rank || getenv(convention.on_node.number) != nullptr);
}

}  // namespace

bool only_repeats_jsrun(const Convention& convention) {
  const int32_t count = number_in("JSM_NAMESPACE_SIZE");
  return convention.launcher == Launcher::open_mpi && count > 0 &&
         number_in(convention.in_job.count) == count &&
         number_in(convention.in_job.number) == number_in("JSM_NAMESPACE_RANK");
}

Rank own_rank() {
  for (const Convention& convention : conventions) {
    const int32_t number = number_in(convention.in_job.number);
    if (number < 0 || !is_in_use(convention)) continue;
    const int32_t count = number_in(convention.in_job.count);
    return {convention.launcher, number, count > number ? count : 0};
  }
  return {};
}

bool is_listed(int32_t rank, const char* list) {
  if (list == nullptr) return true;
  for (char* end = nullptr;; list = end + 1) {
    const long first = strtol(list, &end, 10);
    const long last = *end == '-' ? strtol(end + 1, &end, 10) : first;
    if (rank >= first && rank <= last) return true;
    if (*end != ',') return false;
  }
}

}  // namespace accelkit::capture
