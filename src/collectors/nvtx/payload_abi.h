// The part of NVTX's payload extension that the collector uses. A test checks it against NVIDIA's
// headers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace accelkit::nvtx {

inline constexpr uint16_t payload_module = 2;
// The two revisions agree on all that is here. NCCL is built with the first.
inline constexpr uint16_t oldest_payload_revision = 0x0103;
inline constexpr uint16_t newest_payload_revision = 0x0104;

struct Segment {
  size_t id;
  size_t slot_count;
  intptr_t* slots;
};

struct Extension {
  uint16_t nvtx_version;
  uint16_t size;
  uint16_t module;
  uint16_t revision;
  size_t segment_count;
  Segment* segments;
};

enum class PayloadSlot : size_t { register_schema = 0, push = 3, pop = 4 };

// With this type, an Attributes' `payload` is the address of `reserved` Payloads.
inline constexpr auto extended_payload_type = static_cast<int32_t>(0xdfbd0009);

struct Payload {
  uint64_t schema;
  size_t bytes;
  const void* data;
};

enum class FieldType : uint64_t { plain_int = 5, uint64 = 18, size = 22 };

struct Field {
  uint64_t flags;
  FieldType type;
  const char* name;
  const char* description;
  uint64_t detail;
  uint64_t offset;  // 0 after the first field leaves it to the rules of C
  const void* semantics;
  const void* reserved;
};

struct Schema {
  static constexpr uint64_t has_fields = 1 << 4 | 1 << 5;
  static constexpr uint64_t has_id = 1 << 8;

  uint64_t members_set;
  const char* name;
  uint64_t type;
  uint64_t flags;
  const Field* fields;
  size_t field_count;
  size_t bytes;
  size_t alignment;
  uint64_t id;
};

}  // namespace accelkit::nvtx
