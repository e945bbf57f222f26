#include "readers/protobuf/wire.h"

namespace accelkit::protobuf {
namespace {

constexpr uint64_t highest_field_number = (1 << 29) - 1;

uint64_t take_whole_varint(std::string_view& data) {
  const std::optional<uint64_t> value = take_varint(data);
  if (!value) throw Malformed();
  return *value;
}

std::string_view take_bytes(std::string_view& data, uint64_t count) {
  if (count > data.size()) throw Malformed();
  const std::string_view bytes = data.substr(0, count);
  data.remove_prefix(count);
  return bytes;
}

uint64_t take_fixed(std::string_view& data, size_t count) {
  uint64_t value = 0;
  for (int shift = 0; const char byte : take_bytes(data, count)) {
    value |= uint64_t{static_cast<uint8_t>(byte)} << shift;
    shift += 8;
  }
  return value;
}

}  // namespace

std::optional<uint64_t> take_varint(std::string_view& data) {
  constexpr size_t most_bytes = 10;
  uint64_t value = 0;
  for (size_t i = 0; i < data.size(); ++i) {
    if (i == most_bytes) throw Malformed();
    const auto byte = static_cast<uint8_t>(data[i]);
    value |= uint64_t{byte & 0x7FU} << (7 * i);
    if (byte < 0x80) {
      data.remove_prefix(i + 1);
      return value;
    }
  }
  return std::nullopt;
}

Field take_field(std::string_view& message) {
  const uint64_t tag = take_whole_varint(message);
  const uint64_t number = tag >> 3;
  if (number == 0 || number > highest_field_number) throw Malformed();
  Field field{static_cast<uint32_t>(number), static_cast<WireType>(tag & 7)};
  switch (field.type) {
    case WireType::varint:
      field.value = take_whole_varint(message);
      return field;
    case WireType::fixed64:
      field.value = take_fixed(message, 8);
      return field;
    case WireType::fixed32:
      field.value = take_fixed(message, 4);
      return field;
    case WireType::bytes:
      field.bytes = take_bytes(message, take_whole_varint(message));
      return field;
  }
  throw Malformed();  // a group, which proto3 does not have, or no type at all
}

}  // namespace accelkit::protobuf
