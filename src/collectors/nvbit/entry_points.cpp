// NVBit's mem_trace prints with printf. Taking its lines here, in a preloaded library, leaves
// stdout the program's own, and tells us the process, thread and time of each launch.
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "collectors/nvbit/launches.h"

#pragma GCC visibility push(default)
extern "C" {
// Under other names, since <cstdio> may define these inline.
int our_printf(const char* format, ...) __asm__("printf");
int our_checked_printf(int flag, const char* format, ...) __asm__("__printf_chk");
int checked_vprintf(int flag, const char* format, va_list arguments) __asm__("__vprintf_chk");
void nvbit_at_init();
}
#pragma GCC visibility pop

namespace {

// Returns the line's length if it is the tool's, and so is taken; else -1.
int take_line(const char* format, va_list arguments) {
  constexpr std::string_view prefix = "MEMTRACE: ";
  if (format == nullptr || strncmp(format, prefix.data(), prefix.size()) != 0) return -1;
  const int saved_errno = errno;
  va_list copy;
  va_copy(copy, arguments);
  char* line = nullptr;
  int length = vasprintf(&line, format, copy);
  va_end(copy);
  if (length >= 0) {
    if (!accelkit::nvbit::record_line(line + prefix.size())) length = -1;
    free(line);
  }
  errno = saved_errno;
  return length;
}

}  // namespace

int our_printf(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = take_line(format, arguments);
  if (length < 0) length = vprintf(format, arguments);
  va_end(arguments);
  return length;
}

int our_checked_printf(int flag, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = take_line(format, arguments);
  if (length < 0) length = checked_vprintf(flag, format, arguments);
  va_end(arguments);
  return length;
}

// The tool lists its settings here, on stdout. For that moment stdout is stderr.
void nvbit_at_init() {
  const char* path = getenv("CUDA_INJECTION64_PATH");
  void* tool = path != nullptr ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  void* own = dlsym(tool != nullptr ? tool : RTLD_NEXT, "nvbit_at_init");
  if (own == nullptr) return;
  fflush(stdout);
  const int saved = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (saved >= 0) dup2(STDERR_FILENO, STDOUT_FILENO);
  reinterpret_cast<void (*)()>(own)();
  if (saved < 0) return;
  fflush(stdout);
  dup2(saved, STDOUT_FILENO);
  close(saved);
}
