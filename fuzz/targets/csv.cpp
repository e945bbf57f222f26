// The parsers of tables and their numbers, and the readers of rocprofv3's and Ascend's CSV files.
#include "harness.h"
#include "readers/json/file.h"

namespace accelkit {

bool fuzz(std::string_view input) {
  const char first = json::first_character(input);
  if (first == '{' || first == '[') return false;
  check_vendor_file(input);
  return true;
}

}  // namespace accelkit
