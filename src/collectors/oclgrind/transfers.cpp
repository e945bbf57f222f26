#include "collectors/oclgrind/transfers.h"

#include <mutex>
#include <optional>
#include <utility>

#include "capture/access_counting.h"
#include "capture/writer.h"

namespace accelkit::simulator {
namespace {

using capture::Transfer;

struct Piece {
  Transfer kind;
  Buffers::Place source;
  Buffers::Place target;
  uint64_t bytes;
  const void* data;
};

// Each piece of one command is like the last, and further on.
class Assembly {
 public:
  void load(const Piece& piece) {
    settle_load();
    load_ = piece;
  }

  void store(Piece piece) {
    if (load_ && load_->data == piece.data && load_->bytes == piece.bytes) {
      piece.kind = Transfer::device_to_device;
      piece.source = std::exchange(load_, {})->source;
    }
    settle_load();
    add(piece);
  }

  void add(const Piece& piece) {
    if (!continues(piece)) {
      write_record();
      record_ = {.time = capture::now(),
                 .source = piece.source.address(),
                 .target = piece.target.address(),
                 .kind = piece.kind};
    } else if (piece.kind == Transfer::host_to_device && piece.data == last_->data) {
      record_.kind = Transfer::fill;
    }
    if (record_.source != 0)
      record_.source_span = piece.source.address() + piece.bytes - record_.source;
    if (record_.target != 0)
      record_.target_span = piece.target.address() + piece.bytes - record_.target;
    record_.bytes += piece.bytes;
    record_.digest =
        record_.kind == Transfer::host_to_device
            ? capture::digest_of(piece.data, piece.bytes, record_.digest + record_.target_span)
            : 0;
    last_ = piece;
  }

  void end() {
    settle_load();
    write_record();
  }

 private:
  [[nodiscard]] bool continues(const Piece& piece) const {
    const auto follows = [&](Buffers::Place place, Buffers::Place last) {
      return place.base == last.base &&
             (place.base == 0 || place.offset >= last.offset + piece.bytes);
    };
    return last_ && piece.kind == last_->kind && piece.bytes == last_->bytes &&
           follows(piece.source, last_->source) && follows(piece.target, last_->target);
  }

  // No store has claimed it, so it went to the host.
  void settle_load() {
    if (load_) add(*std::exchange(load_, {}));
  }

  void write_record() {
    if (std::exchange(last_, {})) capture::write(record_);
  }

  std::optional<Piece> load_;
  std::optional<Piece> last_;
  capture::BufferTransferRecord record_{};
};

constinit std::mutex mutex;
constinit Assembly assembly;

[[gnu::destructor]] void end_last_transfer() {
  const std::unique_lock lock(mutex, std::try_to_lock);  // exit() may have interrupted its holder
  if (lock) assembly.end();
}

}  // namespace

void add_host_load(Buffers::Place place, uint64_t bytes, const void* data) {
  const std::lock_guard lock(mutex);
  assembly.load({Transfer::device_to_host, place, {}, bytes, data});
}

void add_host_store(Buffers::Place place, uint64_t bytes, const void* data) {
  const std::lock_guard lock(mutex);
  assembly.store({Transfer::host_to_device, {}, place, bytes, data});
}

void add_map(Buffers::Place place, uint64_t bytes, bool reads, bool writes) {
  const std::lock_guard lock(mutex);
  const Buffers::Place none;
  assembly.end();
  assembly.add({Transfer::map, reads ? place : none, writes ? place : none, bytes, nullptr});
  assembly.end();
}

void end_transfer() {
  const std::lock_guard lock(mutex);
  assembly.end();
}

}  // namespace accelkit::simulator
