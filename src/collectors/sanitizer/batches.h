// Lends out batches. A thread has one to itself while it calls the driver, so it holds no lock
// then.
#pragma once

#include "collectors/sanitizer/batch.h"

namespace accelkit::sanitizer {

// The stream's own, else an idle one of its context, else a new one. Null if there is no memory.
Batch* borrow_batch(const Stream& stream, bool is_for_graphs);
void return_batch(Batch* batch);

// Reads the batches of a context's stream. Null stands for all contexts, or all streams.
void read_batches(CUcontext context, Sanitizer_StreamHandle stream, bool must_wait);

void forget_batches(CUcontext context);

}  // namespace accelkit::sanitizer
