// Reads Protocol Buffers' wire format, with every access checked against the message's bounds.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/error.h"

namespace accelkit::protobuf {

class Malformed : public Error {
 public:
  Malformed() : Error("the protobuf message is malformed") {}
};

enum class WireType : uint8_t { varint = 0, fixed64 = 1, bytes = 2, fixed32 = 5 };

// A field has a value or bytes, by its wire type. The other of the two is zero or empty, so a field
// of an unexpected type reads as its default.
struct Field {
  uint32_t number = 0;
  WireType type = WireType::varint;
  uint64_t value = 0;
  std::string_view bytes;  // a string or a nested message

  [[nodiscard]] int64_t signed_value() const { return static_cast<int64_t>(value); }
};

// Takes a varint from the start of `data`. Returns nothing if the data ends inside it, and throws
// Malformed if it is longer than ten bytes.
std::optional<uint64_t> take_varint(std::string_view& data);

// Takes a field from the start of `message`. Throws Malformed if no whole field is there.
Field take_field(std::string_view& message);

template <class Visit>
void for_each_field(std::string_view message, Visit visit) {
  while (!message.empty()) visit(take_field(message));
}

}  // namespace accelkit::protobuf
