#pragma once

#include "readers/chrome/decoder.h"

namespace accelkit::chrome {

// For PyTorch's profiler.
std::unique_ptr<Decoder> make_kineto_decoder(VendorBuilder& builder);

// For an unknown tool: Kineto's categories mean what they do there, and all others are ranges.
std::unique_ptr<Decoder> make_generic_decoder(VendorBuilder& builder);

bool is_kineto_category(std::string_view category);

}  // namespace accelkit::chrome
