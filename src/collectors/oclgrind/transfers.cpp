#include "collectors/oclgrind/transfers.h"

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
    leave_short_cut();
    settle_load();
    load_ = piece;
  }

  void store(Piece piece) {
    leave_short_cut();
    if (load_ && load_->data == piece.data && load_->bytes == piece.bytes) {
      piece.kind = Transfer::device_to_device;
      piece.source = std::exchange(load_, {})->source;
    }
    settle_load();
    add(piece);
  }

  // `next` is Oclgrind's address of the byte after the last piece.
  void try_short_cut(const void* data, size_t next) {
    const void* vacant = nullptr;
    if (record_.kind != Transfer::fill ||
        !fill_short_cut.pattern.compare_exchange_strong(vacant, data))
      return;
    fill_short_cut.next = next;
    short_cut_start_ = next;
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
    leave_short_cut();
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

  void leave_short_cut() {
    if (short_cut_start_ == 0) return;
    const uint64_t bytes = fill_short_cut.next - std::exchange(short_cut_start_, 0);
    fill_short_cut.pattern = nullptr;
    record_.target_span += bytes;
    record_.bytes += bytes;
    if (last_) last_->target.offset += bytes;
  }

  // No store has claimed it, so it went to the host.
  void settle_load() {
    if (load_) add(*std::exchange(load_, {}));
  }

  void write_record() {
    if (std::exchange(last_, {})) capture::write(record_);
  }

  size_t short_cut_start_ = 0;
  std::optional<Piece> load_;
  std::optional<Piece> last_;
  capture::BufferTransferRecord record_{};
};

// A command runs on one thread.
constinit thread_local Assembly assembly;

void end_transfer_with_thread() {
  struct Ending {
    ~Ending() { assembly.end(); }
  };
  static thread_local const Ending ending;
}

}  // namespace

void add_host_load(const Buffers::Place& place, uint64_t bytes, const void* data) {
  end_transfer_with_thread();
  assembly.load({Transfer::device_to_host, place, {}, bytes, data});
}

void add_host_store(const Buffers::Place& place, size_t address, uint64_t bytes, const void* data) {
  end_transfer_with_thread();
  assembly.store({Transfer::host_to_device, {}, place, bytes, data});
  assembly.try_short_cut(data, address + bytes);
}

void add_map(const Buffers::Place& place, uint64_t bytes, bool reads, bool writes) {
  const Buffers::Place none;
  assembly.end();
  assembly.add({Transfer::map, reads ? place : none, writes ? place : none, bytes, nullptr});
  assembly.end();
}

void end_transfer() {
  assembly.end();
}

}  // namespace accelkit::simulator
