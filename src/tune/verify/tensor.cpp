#include "tune/verify/tensor.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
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

// Elements that are evenly spaced in the file and adjacent in the buffer: a row, or part of one.
struct Run {
  const char* source;
  char* target;
  uint64_t length;
};

// Neighbouring rows lie side by side in a column-major file. Copying them in tiles uses each cache
// line and each page for all of them before moving on.
template <size_t Width>
void copy_in_tiles(const std::vector<Run>& runs, uint64_t stride) {
  constexpr uint64_t tile_length = 8;
  const uint64_t longest = std::ranges::max(runs, {}, &Run::length).length;
  for (uint64_t first = 0; first < longest; first += tile_length) {
    for (const Run& run : runs) {
      for (uint64_t i = first; i < std::min(run.length, first + tile_length); ++i)
        std::memcpy(run.target + i * Width, run.source + i * stride, Width);
    }
  }
}

void copy_runs(const std::vector<Run>& runs, uint64_t stride, size_t width) {
  constexpr std::array copiers{copy_in_tiles<1>, copy_in_tiles<2>, copy_in_tiles<4>,
                               copy_in_tiles<8>, copy_in_tiles<16>};
  copiers.at(std::countr_zero(width))(runs, stride);
}

}  // namespace

Tensor::Tensor(std::shared_ptr<const InputFile> file, Storage storage)
    : file_(std::move(file)), storage_(std::move(storage)) {
  if (storage_.is_column_major) mapping_ = map_file(path(), file_->size());
}

Tensor Tensor::as_raw(ElementType type, uint64_t count) const {
  return {file_, {type, storage_.offset, count}};
}

Tensor Tensor::transposed() const {
  Storage storage = storage_;
  storage.is_column_major = false;
  std::ranges::reverse(storage.shape);
  return {file_, storage};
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
  const size_t part_width = type().part().bytes;
  for (auto part = stored.begin(); part != stored.end(); part += part_width)
    std::reverse(part, part + part_width);
}

void Tensor::gather(uint64_t first, std::span<char> buffer) const {
  if (buffer.empty()) return;
  const size_t width = type().bytes;
  Shape place = coordinates_of(first, shape());
  Shape strides;
  uint64_t offset = storage_.offset;
  for (size_t axis = 0; axis < place.size(); ++axis) {
    strides.push_back(axis == 0 ? width : strides.back() * shape()[axis - 1]);
    offset += place[axis] * strides[axis];
  }
  constexpr size_t runs_per_tile = 64;
  std::vector<Run> runs;
  for (size_t done = 0; done < buffer.size();) {
    const uint64_t length = std::min(shape().back() - place.back(), (buffer.size() - done) / width);
    runs.push_back({mapping_.get() + offset, &buffer[done], length});
    done += length * width;
    if (runs.size() == runs_per_tile || done == buffer.size()) {
      copy_runs(runs, strides.back(), width);
      runs.clear();
    }
    offset -= std::exchange(place.back(), 0) * strides.back();
    for (size_t axis = place.size() - 1; axis-- > 0;) {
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
