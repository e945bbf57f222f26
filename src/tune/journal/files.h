#pragma once

#include <string>

#include "base/file.h"

namespace accelkit::tune {

// These throw Error.
void write_all(int descriptor, std::string_view text, const std::string& path);
void write_file(const std::string& path, std::string_view text);  // whole or not at all

// A file's last bytes, or "" if there is no such file.
std::string tail_of(const std::string& path, size_t bytes);

// Held until the descriptor is closed. With no `wait`, it is empty if another process holds it.
Descriptor lock_file(const std::string& path, bool wait);

// Sixteen digits, the same in every release.
std::string checksum_of(const std::string& text);

// A checksum of the whole file, the same in every release. Throws Error.
std::string checksum_of_file(const std::string& path);

// Text that changes whenever the file is written, replaced or removed.
std::string stamp_of_file(const std::string& path);

// Opens a log for a program's output, with `flags` added. Room for its first lines is set aside,
// so that a program can still say that the disk is full.
Descriptor open_log(const std::string& path, int flags);

}  // namespace accelkit::tune
