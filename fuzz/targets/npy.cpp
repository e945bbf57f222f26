// The header of .npy files.
#include "tune/verify/npy.h"
#include "harness.h"

namespace accelkit {

bool fuzz(std::string_view input) {
  const auto storage = tune::verify::read_npy_header(InputFile(file_with(input)));
  if (!storage) return false;
  uint64_t count = 1;
  for (const uint64_t extent : storage->shape) count *= extent;
  require(count == storage->count && storage->offset <= input.size());
  return true;
}

}  // namespace accelkit
