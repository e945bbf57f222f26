// Lends out batches. A thread has one to itself while it calls the driver, so it holds no lock
// then.
#pragma once

#include "collectors/sanitizer/batch.h"

namespace accelkit::sanitizer {

// The stream's own, else an idle one of its context, else a new one. Null if there is no memory.
Batch* borrow_batch(const Stream& stream, bool is_for_graphs);
void return_batch(Batch* batch);

// Reads the batches of a context, or of all if that is null, whose stream has either of its two
// handles equal to `stream`, unless that is null.
void read_batches(CUcontext context, const void* stream, bool must_wait);

void forget_batches(CUcontext context);

}  // namespace accelkit::sanitizer
