// Walks a record file. After damage it searches for the next whole record or chunk, and goes on.
#pragma once

#include <functional>

#include "base/file.h"
#include "readers/capture/framing.h"

namespace accelkit::capture {

struct RecordVisitor {
  std::function<void(const StoredRecord&)> record;
  std::function<void(const Damage&)> damage;
  uint64_t types = UINT64_MAX;  // a bit for each type of record that is wanted

  [[nodiscard]] bool wants(RecordType type) const {
    return (types >> static_cast<uint32_t>(type) % 64 & 1) != 0;
  }
};

template <class... Records>
inline constexpr uint64_t types_of = ((uint64_t{1} << static_cast<uint32_t>(Records::type)) | ...);

// Visits the records chunk by chunk, each thread's in order, and each damage where it is met. A
// `first_chunk_offset` of 0 means that it is not known. Time and memory are linear in the file.
void scan_records(const InputFile& file, const FileHeader& header, bool verifies_records,
                  const RecordVisitor& visit);

// The first chunk of either format, for a file whose header is lost.
std::optional<StoredChunk> find_first_chunk(const InputFile& file);

}  // namespace accelkit::capture
