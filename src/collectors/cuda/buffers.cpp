#include "collectors/cuda/buffers.h"

#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "capture/thread.h"
#include "capture/writer.h"
#include "collectors/cuda/activities.h"
#include "collectors/cuda/calls.h"
#include "collectors/cuda/devices.h"
#include "collectors/lock.h"
#include "collectors/warning.h"

namespace accelkit::cuda {
namespace {

// CUPTI keeps a buffer until all of its work has finished, which in a busy program is only after it
// is full. So this, about a thousand launches, is what a kill costs each thread.
constexpr size_t buffer_bytes = 256 << 10;
// Long enough for the runtime call around a driver call to end and be reported.
constexpr int64_t driver_call_hold_nanoseconds = 1'000'000'000;

constinit pthread_mutex_t decoding = PTHREAD_MUTEX_INITIALIZER;
constinit pid_t own_pid = 0;
constinit std::atomic<int64_t> recording_start = 0;
constinit std::atomic<uint32_t> flushing_thread = 0;
constinit std::atomic<bool> takes_unfinished_work = false;
constinit bool has_met_unreadable_record = false;

void record_loss(uint64_t records, const char* cause) {
  if (records > 0) capture::write(capture::LossRecord{records}, cause);
}

bool is_own_call(const CUpti_Activity& activity) {
  return activity.kind == CUPTI_ACTIVITY_KIND_DRIVER &&
         reinterpret_cast<const CUpti_ActivityAPI&>(activity).threadId == flushing_thread;
}

void decode(uint8_t* buffer, size_t bytes) {
  const Lock lock(decoding);
  const Period period{recording_start, capture::now()};
  uint64_t untimed = 0;
  CUpti_Activity* activity = nullptr;
  CUptiResult result = CUPTI_SUCCESS;
  while ((result = cupti.get_next_record(buffer, bytes, &activity)) == CUPTI_SUCCESS) {
    if (!is_own_call(*activity) && !record_activity(*activity, period)) ++untimed;
  }
  record_loss(untimed, takes_unfinished_work ? "the work had not finished when recording ended"
                                             : "CUPTI gave them no valid timestamps");
  if (result != CUPTI_ERROR_MAX_LIMIT_REACHED && !has_met_unreadable_record) {
    has_met_unreadable_record = true;
    warn<of_loss>("Some CUDA records are missing: CUPTI could not read a buffer to its end (%s).",
                  name_of(result));
  }
}

void lend_buffer(uint8_t** buffer, size_t* bytes, size_t* max_records) {
  *buffer = static_cast<uint8_t*>(malloc(buffer_bytes));
  *bytes = *buffer != nullptr ? buffer_bytes : 0;
  *max_records = 0;
}

void take_buffer(CUcontext /*context*/, uint32_t /*stream*/, uint8_t* buffer, size_t bytes,
                 size_t used_bytes) {
  // A forked child's copy holds its parent's work.
  if (used_bytes > 0 && getpid() == own_pid) decode(buffer, used_bytes);
  // CUPTI also hands us any that the profiler before us lent it. Their size tells them apart.
  if (bytes == buffer_bytes) free(buffer);
}

}  // namespace

CUptiResult register_buffers() {
  own_pid = getpid();
  if (recording_start == 0) recording_start = capture::now();
  return cupti.register_buffers(lend_buffer, take_buffer);
}

void flush_buffers(Flush flush) {
  flushing_thread = capture::own_thread_id();
  cupti.flush_all(0);
  if (flush == Flush::everything) {
    takes_unfinished_work = true;
    cupti.flush_all(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    takes_unfinished_work = false;
  }
  size_t dropped = 0;
  cupti.get_dropped_records(nullptr, 0, &dropped);
  record_loss(dropped, "CUPTI's buffers were full");
  {
    const Lock lock(decoding);
    release_driver_calls(flush == Flush::routine ? capture::now() - driver_call_hold_nanoseconds
                                                 : INT64_MAX);
  }
  describe_new_devices();
}

}  // namespace accelkit::cuda
