#pragma once

#include "readers/chrome/decoder.h"

namespace accelkit::chrome {

// For Intel's unitrace.
std::unique_ptr<Decoder> make_unitrace_decoder(VendorBuilder& builder);

}  // namespace accelkit::chrome
