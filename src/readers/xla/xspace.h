#pragma once

#include "readers/jobs/vendor_file.h"

namespace accelkit {

// Recognizes the *.xplane.pb files of JAX and TensorFlow, each of which is one XSpace message.
Recognizer recognize_xspace;

}  // namespace accelkit
