// Reads the header of NumPy's .npy files, in versions 1 to 3.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/file.h"
#include "tune/verify/element_type.h"

namespace accelkit::tune::verify {

using Shape = std::vector<uint64_t>;

// Where and how a file stores its elements.
struct Storage {
  ElementType type;
  uint64_t offset = 0;
  uint64_t count = 0;
  Shape shape = {};  // A raw file has an empty shape.
  bool is_big_endian = false;
  bool is_column_major = false;
};

// Returns nothing if it is not a .npy file. Throws Error if it is damaged or holds no plain
// numbers.
std::optional<Storage> read_npy_header(const InputFile& file);

}  // namespace accelkit::tune::verify
