#include "collectors/sanitizer/transfers.h"

#include <sys/uio.h>
#include <unistd.h>

#include "capture/access_counting.h"
#include "capture/writer.h"
#include "collectors/address_map.h"
#include "collectors/sanitizer/buffers.h"
#include "collectors/sanitizer/queues.h"
#include "collectors/sanitizer/settings.h"
#include "collectors/window/window.h"

namespace accelkit::sanitizer {
namespace {

using capture::Transfer;

Transfer kind_of(Sanitizer_MemcpyDirection direction, const Allocation& from,
                 const Allocation& to) {
  switch (direction) {
    case SANITIZER_MEMCPY_DIRECTION_HOST_TO_HOST:
      return Transfer::host_to_host;
    case SANITIZER_MEMCPY_DIRECTION_HOST_TO_DEVICE:
      return Transfer::host_to_device;
    case SANITIZER_MEMCPY_DIRECTION_DEVICE_TO_HOST:
      return Transfer::device_to_host;
    case SANITIZER_MEMCPY_DIRECTION_DEVICE_TO_DEVICE:
      return from.device != 0 && to.device != 0 && from.device != to.device
                 ? Transfer::peer_to_peer
                 : Transfer::device_to_device;
    default:
      return Transfer::unknown;
  }
}

// The API does not tell how far apart the slices of a 3D copy are, so those may reach anywhere.
uint64_t span_of(const Sanitizer_MemcpyData& copy, uint64_t address, uint64_t pitch,
                 const Allocation& allocation) {
  if (allocation.end == 0) return 0;
  if (copy.depth > 1) return allocation.end - address;
  return copy.height > 1 ? (copy.height - 1) * pitch + copy.width : copy.size;
}

// Through the kernel, which answers a bad pointer with an error. Then the digest is 0.
uint64_t digest_of_host_bytes(uint64_t address, uint64_t bytes) {
  constexpr uint64_t piece_bytes = 1 << 16;
  Array<char> piece;
  if (!piece.resize(std::min(bytes, piece_bytes))) return 0;
  uint64_t digest = 0;
  for (uint64_t done = 0; done < bytes; done += piece_bytes) {
    const iovec to{piece.begin(), std::min(bytes - done, piece_bytes)};
    const iovec from{const_cast<void*>(key_of(address + done)), to.iov_len};
    if (process_vm_readv(getpid(), &to, 1, &from, 1, 0) != static_cast<ssize_t>(to.iov_len))
      return 0;
    digest = capture::digest_of(piece.begin(), to.iov_len, digest);
  }
  return digest;
}

// Only pageable memory. Reading managed memory would move it, and pinned memory is sent in the
// stream's order, after any copy, kernel or host function that is still to refill it.
bool can_be_read_now(const Allocation& source) {
  return source.end == 0;
}

void record(const capture::BufferTransferRecord& transfer, uint32_t device,
            Sanitizer_StreamHandle stream) {
  capture::write(transfer);
  if (!window::is_open()) return;
  capture::write(capture::TransferRecord{
      {transfer.time, transfer.time, 0, device, queue_of(stream)}, transfer.bytes, transfer.kind});
}

}  // namespace

void record_copy(const Sanitizer_MemcpyData& copy, bool is_in_graph) {
  const Allocation from = allocation_at(copy.srcAddress);
  const Allocation to = allocation_at(copy.dstAddress);
  const Transfer kind = kind_of(copy.direction, from, to);
  const bool has_digest = settings.counts && kind == Transfer::host_to_device && !is_in_graph &&
                          copy.height <= 1 && copy.depth <= 1 && can_be_read_now(from);
  record({.time = capture::now(),
          .source = from.end != 0 ? copy.srcAddress : 0,
          .source_span = span_of(copy, copy.srcAddress, copy.srcPitch, from),
          .target = to.end != 0 ? copy.dstAddress : 0,
          .target_span = span_of(copy, copy.dstAddress, copy.dstPitch, to),
          .bytes = copy.size,
          .digest = has_digest ? digest_of_host_bytes(copy.srcAddress, copy.size) : 0,
          .kind = kind},
         from.device != 0 ? from.device : to.device, copy.hApiStream);
}

void record_fill(const Sanitizer_MemsetData& fill) {
  const Allocation to = allocation_at(fill.address);
  const uint64_t row_bytes = fill.width * std::max(fill.elementSize, 1U);
  const uint64_t rows = std::max<uint64_t>(fill.height, 1);
  record({.time = capture::now(),
          .target = to.end != 0 ? fill.address : 0,
          .target_span = to.end != 0 ? (rows - 1) * fill.pitch + row_bytes : 0,
          .bytes = rows * row_bytes,
          .kind = Transfer::fill},
         to.device, fill.hStream);
}

}  // namespace accelkit::sanitizer
