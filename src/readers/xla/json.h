#pragma once

#include "readers/chrome/decoder.h"

namespace accelkit::xla {

// Decodes the Chrome traces that JAX, TensorFlow and xprof make of an XSpace.
std::unique_ptr<chrome::Decoder> make_json_decoder(VendorBuilder& builder);

}  // namespace accelkit::xla
