// The reader of protobuf's wire format, and that of XLA's .xplane.pb files.
#include "harness.h"

namespace accelkit {

bool fuzz(std::string_view input) {
  if (!input.starts_with('\n')) return false;  // This is the tag of an XSpace's first plane.
  check_vendor_file(input);
  return true;
}

}  // namespace accelkit
