// Makes the bytes of a kernel's arguments. All functions throw Error.
#pragma once

#include "tune/kernel/configuration.h"

namespace accelkit::tune::kernel {

// Returns the bytes of one element. An integer type takes only whole numbers within its range.
std::string encode(verify::ElementType type, const Value& value);

// Returns a buffer's bytes. Random numbers depend only on the argument's name, type and range, so
// every process gets the same. Without a count, a file gives all its elements.
std::string make_contents(const Argument& argument, const Contents& contents,
                          std::optional<size_t> count, const Configuration& configuration);

// Returns a text that differs between two configurations if make_contents() may, for one count.
std::string identity_of(const Contents& contents, const Configuration& configuration);

}  // namespace accelkit::tune::kernel
