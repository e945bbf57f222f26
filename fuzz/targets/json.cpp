// The JSON splitter and parser, and the readers of Chrome traces and of rocprofv3's JSON.
#include "harness.h"
#include "readers/json/file.h"

namespace accelkit {

bool fuzz(std::string_view input) {
  const char first = json::first_character(input);
  if (first != '{' && first != '[') return false;
  check_vendor_file(input);
  return true;
}

}  // namespace accelkit
