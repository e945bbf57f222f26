#include "readers/capture/format_1_damage.h"

#include "readers/capture/framing.h"

namespace accelkit::capture {
namespace {

constexpr size_t sector_bytes = 512;
constexpr size_t page_bytes = 4096;

size_t bytes_to_boundary(uint64_t offset, size_t unit) {
  return unit - offset % unit;
}

bool holds_zeroed_page(std::string_view record, uint64_t offset) {
  for (size_t at = bytes_to_boundary(offset, page_bytes); at + page_bytes <= record.size();
       at += page_bytes) {
    if (is_all_zero(record.substr(at, page_bytes))) return true;
  }
  return false;
}

// A record that a kill tore lacks only its first word, so its body follows at once.
bool starts_as_torn_record(std::string_view bytes) {
  return is_all_zero(bytes.substr(0, sizeof(RecordHeader))) &&
         !is_all_zero(bytes.substr(0, max_body_bytes));
}

}  // namespace

bool seems_whole_in_format_1(RecordHeader header, std::string_view bytes, uint64_t offset) {
  const size_t length = record_bytes(header);
  if (length <= bytes_to_boundary(offset, sector_bytes)) return true;
  // Damage that begins inside this record also covers the next one's header.
  const std::string_view rest = bytes.substr(length);
  return !holds_zeroed_page(bytes.substr(0, length), offset) &&
         (record_header_at(rest, 1) || is_all_zero(rest) || starts_as_torn_record(rest));
}

bool is_unused_in_format_1(std::string_view rest, bool holds_records, bool is_batched) {
  return is_all_zero(rest) || (starts_as_torn_record(rest) && (is_batched || !holds_records));
}

std::optional<Damage> ZeroedTails::begin_chunk(std::string_view records) {
  const std::optional<RecordHeader> first = record_header_at(records, 1);
  if (!first || first->type != RecordType::thread) return std::nullopt;
  const auto old =
      unused_by_thread_.extract(struct_in<ThreadRecord>(records.substr(sizeof *first)).tid);
  const auto second = record_header_at(records.substr(record_bytes(*first)), 1);
  if (!old || !second || old.mapped().bytes < record_bytes(*second) + sector_bytes)
    return std::nullopt;
  return old.mapped();
}

void ZeroedTails::end_chunk(std::string_view records, uint64_t offset, size_t unused_bytes) {
  const size_t used = records.size() - unused_bytes;
  const Damage unused{offset + used, unused_bytes};
  unused_by_thread_[thread_] = unused;
  const size_t into_page = (offset + used) % page_bytes;
  if (into_page <= used && into_page + unused_bytes >= page_bytes &&
      is_all_zero(records.substr(used - into_page))) {
    after_page_end_ = unused;
  }
}

std::optional<Damage> ZeroedTails::at_end_of_file() const {
  return has_exit_ ? std::nullopt : after_page_end_;
}

}  // namespace accelkit::capture
