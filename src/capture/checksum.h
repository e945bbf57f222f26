// The checksums of format 2. They detect accidental damage, and are not cryptographic. Each covers
// its position in the file too, so that a page that was stored in the wrong place is noticed.
#pragma once

#include <cstddef>
#include <cstring>

#include "capture/format.h"

namespace accelkit::capture {

inline constexpr uint64_t golden_ratio = 0x9e3779b97f4a7c15;  // 2^64 divided by it; an odd number

inline uint64_t word_at(const char* bytes) {
  uint64_t word = 0;
  memcpy(&word, bytes, sizeof word);
  return word;
}

// Makes the high bits depend on all bits of the number.
constexpr uint64_t mixed(uint64_t number) {
  return (number ^ number >> 32) * golden_ratio;
}

// Each word has an odd factor of its own, so that a change in one word always changes the sum, and
// the multiplications do not wait for each other.
class Checksum {
 public:
  explicit Checksum(uint64_t seed) : sum_(mixed(seed)) {}

  void add(uint64_t word) {
    factor_ += 2 * golden_ratio;
    sum_ += (word ^ word >> 32) * factor_;
  }

  // `bytes` is a multiple of 8.
  Checksum& add(const void* data, size_t bytes) {
    for (size_t offset = 0; offset < bytes; offset += sizeof(uint64_t))
      add(word_at(static_cast<const char*>(data) + offset));
    return *this;
  }

  [[nodiscard]] uint64_t value() const { return mixed(sum_); }

 private:
  uint64_t sum_;
  uint64_t factor_ = golden_ratio;
};

// Covers the fields that do not change after the file is made.
inline uint64_t header_checksum(const FileHeader& header) {
  constexpr size_t first = offsetof(FileHeader, anchor);
  return Checksum(header.first_chunk_offset)
      .add(reinterpret_cast<const char*>(&header) + first, offsetof(FileHeader, checksum) - first)
      .value();
}

inline uint64_t chunk_checksum(const ChunkHeader& header, uint64_t offset) {
  return Checksum(offset).add(&header, offsetof(ChunkHeader, commit)).value();
}

// ChunkHeader::commit holds the used bytes in its low half, and a checksum in its high half.
constexpr uint64_t commit_word(uint64_t chunk_checksum, uint32_t used_bytes) {
  return (mixed(chunk_checksum + used_bytes) & ~uint64_t{UINT32_MAX}) | used_bytes;
}

// A record's first word holds, from the lowest bit: the type (8 bits), the size of the body (8),
// the size of the text (19) and a checksum (29).
inline constexpr uint64_t record_size_bits = (uint64_t{1} << 35) - 1;

// `offset` is that of the record in its file. `add_contents(checksum)` adds the words of the body,
// the text and the padding.
template <class AddContents>
uint64_t pack_record_header_with(RecordHeader header, uint64_t offset, AddContents add_contents) {
  const uint64_t sizes = static_cast<uint64_t>(header.type) | uint64_t{header.body_bytes} << 8 |
                         uint64_t{header.text_bytes} << 16;
  Checksum checksum(offset * golden_ratio + sizes);
  add_contents(checksum);
  return sizes | (checksum.value() & ~record_size_bits);
}

inline uint64_t pack_record_header(RecordHeader header, const char* contents, uint64_t offset) {
  return pack_record_header_with(header, offset, [&](Checksum& checksum) {
    checksum.add(contents, record_bytes(header) - sizeof header);
  });
}

constexpr RecordHeader unpack_record_header(uint64_t word) {
  return {static_cast<RecordType>(word & 0xff), static_cast<uint16_t>(word >> 8 & 0xff),
          static_cast<uint32_t>((word & record_size_bits) >> 16)};
}

}  // namespace accelkit::capture
