// The launches of one stream that have not been read back, and the device memory that they count
// in.
#pragma once

#include "collectors/sanitizer/buffers.h"
#include "collectors/sanitizer/results.h"

namespace accelkit::sanitizer {

struct Stream {
  CUcontext context;
  Sanitizer_StreamHandle handle;
};

// For one thread at a time. Its memory lasts as long as the context, since freeing it would wait
// for the whole device.
class Batch {
 public:
  Batch(CUcontext context, bool is_for_graphs)
      : stream_{context}, tally_{.is_graph = is_for_graphs} {}

  [[nodiscard]] const Stream& stream() const { return stream_; }
  [[nodiscard]] bool is_for_graphs() const { return tally_.is_graph; }
  [[nodiscard]] bool is_idle() const { return start_time_ == 0; }
  [[nodiscard]] int64_t start_time() const { return start_time_; }

  // Whether the program has allocated so much since the start that one launch could fill it.
  [[nodiscard]] bool is_outgrown() const;

  // Queues the upload of the next submission's tally. Returns that, on the device, or null.
  const Tally* prepare(const Stream& stream, bool keeps_instructions_apart);

  // Of the last prepare().
  [[nodiscard]] int64_t time() const { return snapshot_.time; }

  // A launch of the last submission. False if there is no memory.
  bool add(Launch launch);
  void mark_submission_partial();

  // Records the launches, once the stream has run them, and makes the batch idle.
  void read();

 private:
  struct DeviceMemory {
    char* address = nullptr;
    size_t bytes = 0;
  };

  bool reserve(DeviceMemory& memory, size_t bytes) const;
  bool start();
  void reserve_trace();
  bool upload(bool has_new_buffers);
  bool download(Totals& totals, Array<Entry>& entries) const;

  Stream stream_;
  int64_t start_time_ = 0;
  Array<Launch> launches_;
  Snapshot snapshot_;
  Tally tally_;
  DeviceMemory inputs_;   // the tally, then the buffers
  DeviceMemory outputs_;  // the totals, then the slots, then the entries
};

}  // namespace accelkit::sanitizer
