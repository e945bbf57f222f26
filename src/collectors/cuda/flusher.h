// The thread that flushes CUPTI's buffers, on a timer and on request. The program's threads leave
// that to it and wait only for a while, so a CUPTI that is stuck cannot hang them.
#pragma once

namespace accelkit::cuda {

// False if there is no thread to be had, or the last one is still stuck.
bool start_flusher();

// Has it flush now, without waiting. May be called in CUPTI's callbacks.
void wake_flusher();

// Each does nothing if the thread does not run.
void flush_finished_work();
void flush_everything_and_stop();
void stop_flusher();  // and call CUPTI no more

}  // namespace accelkit::cuda
