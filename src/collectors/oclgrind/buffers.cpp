#include "collectors/oclgrind/buffers.h"

#include <atomic>
#include <utility>

#include "capture/writer.h"

namespace accelkit::simulator {
namespace {

constexpr uint64_t alignment = 2 << 20;  // as on a GPU, so that sectors and pages fall alike
constinit std::atomic<uint64_t> next_base = uint64_t{1} << 32;

}  // namespace

void Buffers::add(size_t address, size_t bytes, capture::Memory kind) {
  const size_t number = memory_->extractBuffer(address);
  if (number >= starts_.size()) starts_.resize(number + 1);
  const uint64_t base = next_base.fetch_add((bytes / alignment + 1) * alignment);
  starts_[number] = {base, bytes};
  capture::write(capture::AllocationRecord{capture::now(), 0, base, bytes, device_id, kind});
}

void Buffers::remove(size_t address) {
  const size_t number = memory_->extractBuffer(address);
  if (number >= starts_.size()) return;
  capture::write(capture::ReleaseRecord{capture::now(), std::exchange(starts_[number], {}).base});
}

}  // namespace accelkit::simulator
