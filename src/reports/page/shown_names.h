// Pictures link to each other by name, so all of them spell a kernel or a line in the same way.
#pragma once

#include "engine/input.h"

namespace accelkit {

// Returns printable text of a length that a page can afford.
std::string shown_text(std::string_view text);

// Returns the name of an event of that kind.
std::string shown_name(Kind kind, const std::string& name, bool is_short);

// Returns the lines of a stack that lie outside the framework, from the outermost in.
std::vector<std::string> shown_lines(const Stacks& stacks, StackId stack);

}  // namespace accelkit
