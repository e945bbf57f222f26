#pragma once

#include <cstddef>
#include <cstdint>

namespace accelkit::json {

// Finds the brackets and braces that lie outside strings, a block of text at a time. It starts
// outside a string.
class BracketFinder {
 public:
  static constexpr size_t block_bytes = 64;

  struct Brackets {  // one bit for each byte
    uint64_t opening;
    uint64_t closing;
  };

  Brackets next(const char* block);

 private:
  uint64_t in_string_ = 0;  // all ones if the last block ended inside a string
  uint64_t escaped_ = 0;    // 1 if it ended with a backslash that escapes the next byte
};

}  // namespace accelkit::json
