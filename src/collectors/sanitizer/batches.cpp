#include "collectors/sanitizer/batches.h"

#include <new>

#include "capture/writer.h"
#include "collectors/lock.h"
#include "collectors/sanitizer/problems.h"

namespace accelkit::sanitizer {
namespace {

struct Link : Batch {
  using Batch::Batch;
  Link* next = nullptr;
};

constinit pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
constinit Link* shelf = nullptr;  // the last to be returned is first

template <class Condition>
Link* take(Condition is_wanted) {
  const Lock lock(mutex);
  Link** place = &shelf;
  while (*place != nullptr && !is_wanted(**place)) place = &(*place)->next;
  Link* taken = *place;
  if (taken != nullptr) *place = taken->next;
  return taken;
}

}  // namespace

Batch* borrow_batch(const Stream& stream, bool is_for_graphs) {
  for (const bool wants_idle : {false, true}) {
    Link* found = take([&](const Batch& batch) {
      return batch.stream().context == stream.context && batch.is_for_graphs() == is_for_graphs &&
             batch.is_idle() == wants_idle &&
             (wants_idle || (batch.stream().handle == stream.handle && !batch.is_outgrown()));
    });
    if (found != nullptr) return found;
  }
  if (void* memory = malloc(sizeof(Link))) return new (memory) Link(stream.context, is_for_graphs);
  report(Problem::host_memory);
  return nullptr;
}

void return_batch(Batch* batch) {
  const Lock lock(mutex);
  auto* link = static_cast<Link*>(batch);
  link->next = shelf;
  shelf = link;
}

void read_batches(CUcontext context, Sanitizer_StreamHandle stream, bool must_wait) {
  const int64_t start = capture::now();  // other threads may go on launching
  const auto is_wanted = [&](const Batch& batch) {
    const Stream& own = batch.stream();
    return !batch.is_idle() && batch.start_time() <= start &&
           (context == nullptr || own.context == context) &&
           (stream == nullptr || own.handle == stream);
  };
  while (Link* batch = take(is_wanted)) {
    if (must_wait) api.synchronize(batch->stream().handle);
    batch->read();
    return_batch(batch);
  }
}

void forget_batches(CUcontext context) {
  while (Link* batch = take([&](const Batch& each) { return each.stream().context == context; })) {
    batch->~Link();
    free(batch);
  }
}

}  // namespace accelkit::sanitizer
