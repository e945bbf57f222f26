// Paths in places that give a meaning to some of their characters.
#pragma once

#include <string>

namespace accelkit {

// So that no program takes it for an option.
std::string as_operand(const std::string& path);

// The same for a program, unless PATH is to find it: a script's interpreter gets its path.
std::string as_program(const std::string& name);

// An absolute path, as a list like LD_PRELOAD can hold it, which splits at `separators` and has no
// quoting: if need be, through a link in the user's cache. Throws Error.
std::string as_list_entry(const std::string& path, const char* list, const char* separators);

}  // namespace accelkit
