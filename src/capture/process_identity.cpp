#include "capture/process_identity.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace accelkit::capture {

// Field 22 of /proc/PID/stat. The second is a name in brackets, which may hold anything, and the
// third is the state.
uint64_t process_start_ticks(int32_t pid) {
  char text[1024]{};
  snprintf(text, sizeof text, pid == getpid() ? "/proc/self/stat" : "/proc/%d/stat", pid);
  const int descriptor = open(text, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return 0;
  const bool has_text = read(descriptor, text, sizeof text - 1) > 0;
  close(descriptor);
  const char* field = has_text ? strrchr(text, ')') : nullptr;
  if (field != nullptr && field[2] == 'Z' && pid != getpid()) return 0;
  for (int number = 2; field != nullptr && number < 22; ++number) field = strchr(field + 1, ' ');
  return field == nullptr ? 0 : strtoull(field, nullptr, 10);
}

}  // namespace accelkit::capture
