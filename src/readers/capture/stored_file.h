#pragma once

#include <cstring>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"
#include "capture/format.h"

namespace accelkit::capture {

struct StoredRecord {
  RecordType type;
  std::string_view body;
  std::string_view text;
  uint64_t text_offset;  // in the file

  template <class Record>
  [[nodiscard]] bool holds() const {
    return body.size() >= sizeof(Record);
  }

  // Fields that a later release added are ignored, and those that an earlier one lacked are zero.
  template <class Record>
  [[nodiscard]] Record as() const {
    Record record{};
    memcpy(&record, body.data(), std::min(sizeof record, body.size()));
    return record;
  }
};

// One collector's file from one process.
class StoredFile {
 public:
  // Throws Error if the file is not a record file, or is of a later format.
  explicit StoredFile(const std::string& path);

  [[nodiscard]] const std::string& path() const { return file_.path(); }

  // Empty if the process could not write even that: the disk was full, or it was killed just then.
  [[nodiscard]] const std::optional<FileHeader>& header() const { return header_; }

  // Whether its process is running on this host.
  [[nodiscard]] bool is_being_written() const;

  // Visits the records chunk by chunk, each thread's in order. Throws Error at damage, which no
  // kill or full disk leaves.
  void for_each_record(const std::function<void(const StoredRecord&)>& visit) const;

  [[noreturn]] void fail(std::string_view what) const;

 private:
  InputFile file_;
  std::optional<FileHeader> header_;
};

// The text in a header's fixed field.
template <size_t Size>
std::string text_in(const char (&field)[Size]) {
  return {field, strnlen(field, Size)};
}

}  // namespace accelkit::capture
