// Recognises the chunks and records of each format in bytes that may be damaged.
#pragma once

#include <optional>

#include "capture/checksum.h"
#include "readers/capture/stored_record.h"

namespace accelkit::capture {

struct StoredChunk {
  uint32_t version;
  uint32_t header_bytes;
  uint32_t used_bytes;  // with the header. Format 1 does not store it, so it is all bytes there.
  uint32_t bytes;
  Anchor anchor;
};

// The chunk that begins with these bytes, which lie at `offset` in their file.
std::optional<StoredChunk> chunk_at(std::string_view bytes, uint64_t offset);

// The header of the record that begins with these bytes, if its sizes are possible and the bytes
// hold all of it. This does not look at the checksum.
inline std::optional<RecordHeader> record_header_at(std::string_view bytes, uint32_t version) {
  if (bytes.size() < sizeof(RecordHeader)) return std::nullopt;
  const auto word = struct_in<uint64_t>(bytes);
  const RecordHeader header =
      version == 1 ? std::bit_cast<RecordHeader>(word) : unpack_record_header(word);
  const bool is_possible = header.type != RecordType{} && header.body_bytes <= max_body_bytes &&
                           header.text_bytes <= max_text_bytes &&
                           record_bytes(header) <= bytes.size();
  return is_possible ? std::optional(header) : std::nullopt;
}

// Whether a writer has ever stored this type with a body of this size. Few random bytes pass.
bool is_known(RecordHeader header);

bool is_all_zero(std::string_view bytes);

}  // namespace accelkit::capture
