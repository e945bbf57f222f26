// Makes valid JSON of an object whose writer did not escape the quotes inside its strings, as
// PyTorch's profiler does not.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace accelkit::json {

struct MendedObject {
  enum Outcome { whole, needs_more_text, meets_zeros, too_deep, malformed };

  Outcome outcome = needs_more_text;
  size_t length = 0;                       // of the text that was taken, up to any problem
  std::optional<size_t> first_quote = {};  // the position of the first quote that was escaped
};

// Appends the object at the start of `text` to `mended`. Unless the outcome is `whole`, the caller
// must discard what was appended. Other faults of syntax are left for the parser to find.
MendedObject mend_object(std::string_view text, int most_depth, std::string& mended);

}  // namespace accelkit::json
