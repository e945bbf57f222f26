#pragma once

#include <functional>

#include "readers/events/vendor_builder.h"
#include "readers/json/splitter.h"

namespace accelkit::json {

// The first character of a file's text that is not blank, or 0.
char first_character(std::string_view text);

// Calls `read`, which takes the one value of the file at builder.path. If the file is cut short or
// damaged, the trace gets a warning and is marked as incomplete.
void read_file(VendorBuilder& builder, const std::function<void(Splitter&)>& read);

}  // namespace accelkit::json
