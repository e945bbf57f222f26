#include "model/stored_bytes.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "base/error.h"
#include "base/file.h"
#include "base/temporary_folder.h"
#include "model/memory_budget.h"

namespace accelkit {
namespace {

std::atomic<size_t> bytes_in_memory = 0;

// A file system frees only whole pages, so no two entries share one.
uint64_t in_whole_pages(uint64_t bytes) {
  constexpr uint64_t page = 4096;
  return (bytes + page - 1) / page * page;
}

[[noreturn]] void fail() {
  throw Error(
      "the trace does not fit the memory budget, and a temporary file in {} failed: {}; set TMPDIR "
      "to a disk with room, or raise ACCELKIT_MEMORY",
      temporary_place(), errno_text());
}

struct SpillFile {
  SpillFile() {
    std::string path = temporary_place() + "/accelkit-XXXXXX";
    descriptor = mkostemp(path.data(), O_CLOEXEC);
    if (descriptor < 0) fail();
    unlink(path.c_str());
  }

  int descriptor;  // It stays open until the process ends.
  std::atomic<uint64_t> size = 0;
};

SpillFile& spill_file() {
  static SpillFile file;
  return file;
}

// `transfer` is pread or pwrite, either of which may move fewer bytes than it is asked to.
template <class Byte, class Transfer>
void transfer_all(Transfer transfer, std::span<Byte> bytes, uint64_t offset) {
  while (!bytes.empty()) {
    const ssize_t done =
        transfer(spill_file().descriptor, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) fail();
    bytes = bytes.subspan(done);
    offset += done;
  }
}

}  // namespace

StoredBytes::StoredBytes(Column<std::byte> bytes) : size_(bytes.size()) {
  const size_t all_in_memory = bytes_in_memory += size_;
  if (all_in_memory <= memory_budget()) {
    in_memory_ = std::move(bytes);
    return;
  }
  bytes_in_memory -= size_;
  file_offset_ = spill_file().size.fetch_add(in_whole_pages(size_));
  transfer_all(pwrite, std::span(bytes), file_offset_);
}

// NOLINTNEXTLINE(bugprone-exception-escape): The constructor has opened the file already.
StoredBytes::~StoredBytes() {
  if (in_memory_.size() == size_) {
    bytes_in_memory -= size_;
    return;
  }
  fallocate(spill_file().descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
            static_cast<off_t>(file_offset_), static_cast<off_t>(in_whole_pages(size_)));
}

const std::byte* StoredBytes::read(size_t offset, size_t size) const {
  if (in_memory_.size() == size_) return in_memory_.data() + offset;
  thread_local Column<std::byte> buffer;
  buffer.resize(size);
  transfer_all(pread, std::span(buffer), file_offset_ + offset);
  return buffer.data();
}

}  // namespace accelkit
