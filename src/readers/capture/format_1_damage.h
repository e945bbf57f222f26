// Format 1 has no checksums, and zeros end a chunk. These checks tell damage from what its writer
// could leave, as far as that is possible. They assume that damage covers whole disk sectors.
#pragma once

#include <map>
#include <optional>

#include "readers/capture/stored_record.h"

namespace accelkit::capture {

// Whether the record that begins with `bytes`, at `offset`, seems not to reach into damage.
bool seems_whole_in_format_1(RecordHeader header, std::string_view bytes, uint64_t offset);

// Whether `rest`, which runs to the end of a chunk, is unused room. A kill may have left a record
// or a batch there without its first word. `holds_records` says that a search found some in it.
bool is_unused_in_format_1(std::string_view rest, bool holds_records, bool is_batched);

// Finds chunks whose last records were zeroed, which look as if they had never been filled.
class ZeroedTails {
 public:
  // A writer moves on only when a record does not fit. So if the first record of a thread's new
  // chunk would have fitted in its old one, this returns the old one's unused room.
  std::optional<Damage> begin_chunk(std::string_view records);

  // `records` are the chunk's bytes from `offset`, and the last `unused_bytes` hold no record.
  void end_chunk(std::string_view records, uint64_t offset, size_t unused_bytes);

  // `bytes` begin with a whole record of that type.
  void note(RecordType type, std::string_view bytes) {
    if (type == RecordType::thread)
      thread_ = struct_in<ThreadRecord>(bytes.substr(sizeof(RecordHeader))).tid;
    if (type == RecordType::exit) has_exit_ = true;
  }

  // If the file lacks its exit record: the room of a chunk whose data ends just where a page does.
  [[nodiscard]] std::optional<Damage> at_end_of_file() const;

 private:
  std::map<int32_t, Damage> unused_by_thread_;
  std::optional<Damage> after_page_end_;
  int32_t thread_ = 0;
  bool has_exit_ = false;
};

}  // namespace accelkit::capture
