#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <vector>

namespace accelkit::sqlite {

// Remembers where the wanted values lie in records whose headers begin alike. A table's rows have
// few different headers, so most records need no walk over theirs.
class RecordLayouts {
 public:
  // An integer or NULL: (the eight bytes at `offset`, shifted right) & mask | constant.
  struct Integer {
    int64_t mask;
    int64_t constant;
    uint32_t shift;
    uint32_t offset;
  };

  using Key = std::array<uint64_t, 4>;

  struct Layout {
    Key key{};
    uint64_t end = UINT64_MAX;  // of the last wanted value. No record is that long.
    std::vector<Integer> values;

    [[nodiscard]] bool has(const Key& other) const {
      return ((key[0] ^ other[0]) | (key[1] ^ other[1]) | (key[2] ^ other[2]) |
              (key[3] ^ other[3])) == 0;
    }
  };

  // `header_bytes` is how much of a header decides the layout, if each of its entries is one byte.
  explicit RecordLayouts(size_t header_bytes) : is_usable_(header_bytes <= sizeof(Key)) {
    if (is_usable_) std::memset(mask_.data(), 0xff, header_bytes);
  }

  [[nodiscard]] bool is_usable() const { return is_usable_; }

  // The record must be followed by enough readable bytes for a key.
  [[nodiscard]] Key key_of(const uint8_t* record) const {
    Key key;
    std::memcpy(key.data(), record, sizeof key);
    for (size_t i = 0; i < key.size(); ++i) key[i] &= mask_[i];
    return key;
  }

  // Returns the slot of a key, which may hold the layout of another.
  Layout& slot_for(const Key& key) {
    const uint64_t mixed = (key[0] + 3 * key[1] + 5 * key[2] + 7 * key[3]) * 0x9e3779b97f4a7c15;
    return slots_[mixed >> (64 - slot_bits)];
  }

 private:
  static constexpr int slot_bits = 7;

  bool is_usable_;
  Key mask_{};
  std::vector<Layout> slots_ = std::vector<Layout>(1 << slot_bits);
};

}  // namespace accelkit::sqlite
