#pragma once

#include "readers/chrome/decoder.h"

namespace accelkit::ascend {

// For torch_npu's trace_view.json and msprof's msprof_*.json.
std::unique_ptr<chrome::Decoder> make_timeline_decoder(VendorBuilder& builder);

}  // namespace accelkit::ascend
