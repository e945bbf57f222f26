// The checksums of format 2. They detect accidental damage, and are not cryptographic. Each covers
// its position in the file too, so that a page that was stored in the wrong place is noticed.
#pragma once

#include <cstddef>
#include <cstring>

#include "capture/format.h"

namespace accelkit::capture {

inline constexpr uint64_t golden_ratio = 0x9e3779b97f4a7c15;  // 2^64 divided by it; an odd number

// Makes the high bits depend on all bits of the number.
constexpr uint64_t mixed(uint64_t number) {
  return (number ^ number >> 32) * golden_ratio;
}

// `bytes` is a multiple of 8. Each word has an odd factor of its own, so that a change in one word
// always changes the sum, and the multiplications do not wait for each other.
inline uint64_t checksum(uint64_t seed, const void* data, size_t bytes) {
  uint64_t sum = mixed(seed);
  uint64_t factor = golden_ratio;
  for (size_t offset = 0; offset < bytes; offset += sizeof(uint64_t)) {
    uint64_t word = 0;
    memcpy(&word, static_cast<const char*>(data) + offset, sizeof word);
    factor += 2 * golden_ratio;
    sum += (word ^ word >> 32) * factor;
  }
  return mixed(sum);
}

// Covers the fields that do not change after the file is made.
inline uint64_t header_checksum(const FileHeader& header) {
  constexpr size_t first = offsetof(FileHeader, anchor);
  return checksum(header.first_chunk_offset, reinterpret_cast<const char*>(&header) + first,
                  offsetof(FileHeader, checksum) - first);
}

inline uint64_t chunk_checksum(const ChunkHeader& header, uint64_t offset) {
  return checksum(offset, &header, offsetof(ChunkHeader, commit));
}

// ChunkHeader::commit holds the used bytes in its low half, and a checksum in its high half.
constexpr uint64_t commit_word(uint64_t chunk_checksum, uint32_t used_bytes) {
  return (mixed(chunk_checksum + used_bytes) & ~uint64_t{UINT32_MAX}) | used_bytes;
}

// A record's first word holds, from the lowest bit: the type (8 bits), the size of the body (8),
// the size of the text (19) and a checksum (29).
inline constexpr uint64_t record_size_bits = (uint64_t{1} << 35) - 1;

// `contents` are the body, the text and the padding. `offset` is that of the record in its file.
inline uint64_t pack_record_header(RecordHeader header, const char* contents, uint64_t offset) {
  const uint64_t sizes = static_cast<uint64_t>(header.type) | uint64_t{header.body_bytes} << 8 |
                         uint64_t{header.text_bytes} << 16;
  const uint64_t sum =
      checksum(offset * golden_ratio + sizes, contents, record_bytes(header) - sizeof header);
  return sizes | (sum & ~record_size_bits);
}

constexpr RecordHeader unpack_record_header(uint64_t word) {
  return {static_cast<RecordType>(word & 0xff), static_cast<uint16_t>(word >> 8 & 0xff),
          static_cast<uint32_t>((word & record_size_bits) >> 16)};
}

}  // namespace accelkit::capture
