#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace accelkit::protobuf {

// Appends a message's fields to a string, in protobuf's wire format.
class Message {
 public:
  explicit Message(std::string& bytes) : bytes_(bytes) {}

  // For enums and all the int and uint types. A negative value takes 64 bits in each.
  void add_integer(uint32_t field, uint64_t value) {
    add_tag(field, WireType::varint);
    append_varint(bytes_, value);
  }

  void add_fixed64(uint32_t field, uint64_t value) {
    add_tag(field, WireType::fixed64);
    for (int shift = 0; shift < 64; shift += 8) bytes_ += static_cast<char>(value >> shift);
  }

  // For a string, or a message that is already encoded.
  void add_bytes(uint32_t field, std::string_view value) {
    add_tag(field, WireType::sized);
    append_varint(bytes_, value.size());
    bytes_ += value;
  }

  // `fill` takes the inner Message.
  template <class Fill>
  void add_message(uint32_t field, Fill fill) {
    add_tag(field, WireType::sized);
    const size_t start = bytes_.size();
    fill(*this);
    std::string size;
    append_varint(size, bytes_.size() - start);
    bytes_.insert(start, size);
  }

 private:
  enum class WireType : uint8_t { varint = 0, fixed64 = 1, sized = 2 };

  // Seven bits to a byte, lowest first. The top bit says that more follow.
  static void append_varint(std::string& bytes, uint64_t value) {
    for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
    bytes += static_cast<char>(value);
  }

  void add_tag(uint32_t field, WireType type) {
    append_varint(bytes_, (uint64_t{field} << 3) | static_cast<uint64_t>(type));
  }

  std::string& bytes_;
};

}  // namespace accelkit::protobuf
