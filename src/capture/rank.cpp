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

}  // namespace

Rank own_rank() {
  for (const Convention& convention : conventions) {
    const int32_t number = number_in(convention.in_job.number);
    if (getenv(convention.witness) == nullptr || number < 0) continue;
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
