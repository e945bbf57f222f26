// The parsers of tables and their numbers, and the readers of rocprofv3's and Ascend's CSV files.
#include "check_file.h"
#include "readers/json/file.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const char first = accelkit::json::first_character({data, size});
  if (first == '{' || first == '[') return -1;
  accelkit::check_file({data, size});
  return 0;
}
