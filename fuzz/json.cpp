// The JSON splitter and parser, and the readers of Chrome traces and of rocprofv3's JSON.
#include "check_file.h"
#include "readers/json/file.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const char first = accelkit::json::first_character({data, size});
  if (first != '{' && first != '[') return -1;
  accelkit::check_file({data, size});
  return 0;
}
