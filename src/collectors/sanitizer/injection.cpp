// The library's entry points, for the driver and for the PyTorch collector.
#include <atomic>
#include <cstdlib>

#include "capture/writer.h"
#include "collectors/sanitizer/buffers.h"
#include "collectors/sanitizer/callbacks.h"
#include "collectors/sanitizer/settings.h"
#include "collectors/window/window.h"

namespace accelkit::sanitizer {
namespace {

constinit std::atomic<bool> is_injected = false;
constinit std::atomic<bool> is_counting = false;

}  // namespace

#pragma GCC visibility push(default)

// NOLINTNEXTLINE(readability-identifier-naming): the driver looks this name up, in cuInit()
extern "C" int InitializeInjection() {
  if (is_injected.exchange(true) || !capture::start_from_environment("sanitizer")) return 1;
  settings = capture::AccessSettings::from_environment();
  window::is_open();  // so that the capture shows its windows even if no work follows
  settings.record("nvc", true);
  if (!start_callbacks()) return 1;
  // Handlers run last first, so this one precedes those of the library that is now loaded.
  atexit(record_what_is_left);
  pthread_atfork(nullptr, nullptr, [] { is_counting = false; });
  is_counting = settings.counts;
  return 1;
}

// For a process that is about to skip its exit handlers.
extern "C" void accelkit_cuda_flush() {
  record_what_is_left();
  capture::finish();
}

// A block of the device's memory that PyTorch handed out, or took back if `bytes` is negative.
extern "C" void accelkit_cuda_note_tensor(uint64_t address, int64_t bytes) {
  if (!is_counting) return;
  if (bytes > 0) add_tensor(address, bytes);
  if (bytes < 0) release_tensor(address);
}

#pragma GCC visibility pop

}  // namespace accelkit::sanitizer
