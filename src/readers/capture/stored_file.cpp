#include "readers/capture/stored_file.h"

#include <unistd.h>

#include <array>
#include <vector>

#include "base/error.h"
#include "capture/process_identity.h"

namespace accelkit::capture {
namespace {

template <class Header>
size_t read_into(Header& header, const InputFile& file, uint64_t offset) {
  return file.read(offset, {reinterpret_cast<char*>(&header), sizeof header});
}

}  // namespace

StoredFile::StoredFile(const std::string& path) : file_(path) {
  FileHeader header{};
  const size_t bytes = read_into(header, file_, 0);
  if (header.magic == 0) return;
  if (header.magic != file_magic) fail("it does not start as a record file does");
  if (header.version > format_version) {
    throw Error("{}: written in format {} by a later accelkit; upgrade to read it", path,
                header.version);
  }
  if (bytes < sizeof header || file_.size() < header.file_bytes) fail("it is truncated");
  if (header.first_chunk_offset < sizeof header) fail("its header is wrong");
  header_ = header;
}

bool StoredFile::is_being_written() const {
  std::array<char, sizeof(FileHeader::host)> host{};
  gethostname(host.data(), host.size() - 1);
  return header_ && text_in(header_->host) == host.data() && header_->process_start_ticks != 0 &&
         header_->process_start_ticks == process_start_ticks(header_->pid);
}

void StoredFile::for_each_record(const std::function<void(const StoredRecord&)>& visit) const {
  if (!header_) return;
  std::vector<char> buffer;
  ChunkHeader chunk{};
  for (uint64_t offset = header_->first_chunk_offset;; offset += chunk.bytes) {
    chunk = {};
    const size_t header_bytes = read_into(chunk, file_, offset);
    if (chunk.magic == 0) return;  // the end, or room that was reserved and never used
    if (header_bytes < sizeof chunk) fail("it is truncated");
    if (chunk.magic != chunk_magic || chunk.bytes < sizeof chunk || chunk.bytes > max_chunk_bytes) {
      fail(fmt::format("there is no chunk at byte {}", offset));
    }
    buffer.resize(chunk.bytes - sizeof chunk);
    if (file_.read(offset + sizeof chunk, buffer) < buffer.size()) fail("it is truncated");

    std::string_view rest(buffer.data(), buffer.size());
    while (rest.size() >= sizeof(RecordHeader)) {
      RecordHeader record{};
      memcpy(&record, rest.data(), sizeof record);
      if (record.type == RecordType{}) break;
      if (record_bytes(record) > rest.size()) {
        fail(fmt::format("a record overruns the chunk at byte {}", offset));
      }
      const size_t text_start = sizeof record + record.body_bytes;
      visit({record.type, rest.substr(sizeof record, record.body_bytes),
             rest.substr(text_start, record.text_bytes),
             offset + chunk.bytes - rest.size() + text_start});
      rest.remove_prefix(record_bytes(record));
    }
  }
}

void StoredFile::fail(std::string_view what) const {
  throw Error(
      "{}: the file is damaged: {}. Copy the capture again, or remove this file to read "
      "the others",
      path(), what);
}

}  // namespace accelkit::capture
