#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace accelkit::sanitizer {

// Reads what may be damaged: past the end, everything is zero or empty.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes, uint64_t offset = 0) : rest_(bytes) { take(offset); }

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] const char* position() const { return rest_.data(); }

  std::string_view take(uint64_t bytes) {
    const std::string_view taken(rest_.data(), std::min<uint64_t>(bytes, rest_.size()));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  template <class Value>
  Value read() {
    Value value{};
    const std::string_view bytes = take(sizeof value);
    if (bytes.size() == sizeof value) memcpy(&value, bytes.data(), sizeof value);
    return value;
  }

  std::string_view text() {
    const std::string_view taken = take(rest_.find('\0'));
    take(1);
    return taken;
  }

  // LEB128. A negative number comes back in two's complement.
  uint64_t number(bool is_signed = false) {
    uint64_t value = 0;
    for (int shift = 0; shift < 63; shift += 7) {
      const auto byte = read<uint8_t>();
      value |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return is_signed && byte >= 0x40 ? value | ~uint64_t{0x7f} << shift : value;
    }
    return value;
  }

 private:
  std::string_view rest_;
};

}  // namespace accelkit::sanitizer
