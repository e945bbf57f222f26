#include "tune/verify/tensor.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"

namespace accelkit::tune::verify {
namespace {

std::shared_ptr<const char> map_file(const std::string& path, size_t bytes) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  void* start = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED) throw Error("{}: {}", path, errno_text());
  return {static_cast<const char*>(start), [=](const char*) { munmap(start, bytes); }};
}

}  // namespace

Tensor::Tensor(std::shared_ptr<const InputFile> file, Storage storage)
    : file_(std::move(file)), storage_(std::move(storage)) {
  if (storage_.is_column_major) mapping_ = map_file(path(), file_->size());
}

Tensor Tensor::as_raw(ElementType type, uint64_t count) const {
  return {file_, {type, storage_.offset, count}};
}

void Tensor::read(uint64_t first, std::span<char> buffer) const {
  const size_t width = type().bytes;
  const std::span<char> stored = buffer.first(std::min(buffer.size(), (count() - first) * width));
  std::ranges::fill(buffer.subspan(stored.size()), 0);
  if (storage_.is_column_major) {
    gather(first, stored);
  } else if (file_->read(storage_.offset + first * width, stored) != stored.size()) {
    throw Error("{}: it shrank while it was read; wait for its writer to finish", path());
  }
  if (!storage_.is_big_endian) return;
  for (auto element = stored.begin(); element != stored.end(); element += width)
    std::reverse(element, element + width);
}

void Tensor::gather(uint64_t first, std::span<char> buffer) const {
  const size_t width = type().bytes;
  Shape place = coordinates_of(first, shape());
  Shape strides;
  uint64_t offset = storage_.offset;
  for (size_t axis = 0; axis < place.size(); ++axis) {
    strides.push_back(axis == 0 ? width : strides.back() * shape()[axis - 1]);
    offset += place[axis] * strides[axis];
  }
  for (size_t done = 0; done < buffer.size(); done += width) {
    std::memcpy(&buffer[done], mapping_.get() + offset, width);
    for (size_t axis = place.size(); axis-- > 0;) {
      offset += strides[axis];
      if (++place[axis] < shape()[axis]) break;
      offset -= std::exchange(place[axis], 0) * strides[axis];
    }
  }
}

Shape coordinates_of(uint64_t index, const Shape& shape) {
  Shape coordinates(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis])
    coordinates[axis] = index % shape[axis];
  return coordinates;
}

}  // namespace accelkit::tune::verify
