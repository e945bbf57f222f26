#pragma once

#include <string>

#include "base/file.h"

namespace accelkit::tune {

// Both functions throw Error.
void write_all(int descriptor, std::string_view text, const std::string& path);
// The file is replaced atomically.
void write_file(const std::string& path, std::string_view text);

// Returns a text file's content without a byte order mark. Throws Error.
std::string read_text(const std::string& path, uint64_t most_megabytes);

// Returns a file's last bytes, or "" if there is no such file.
std::string tail_of(const std::string& path, size_t bytes);

// Takes a lock that is held until the descriptor is closed. Without `wait`, the descriptor is empty
// if another process holds the lock.
Descriptor lock_file(const std::string& path, bool wait);

// Returns a checksum of sixteen hexadecimal digits, which is the same in every release.
std::string checksum_of(const std::string& text);

// Returns a checksum of the whole file, which is the same in every release. Throws Error.
std::string checksum_of_file(const std::string& path);

// Returns a text that changes whenever the file is written, replaced or removed.
std::string stamp_of_file(const std::string& path);

// Opens a log for a program's output, with `flags` added. Room for its first lines is set aside,
// so that a program can still say that the disk is full.
Descriptor open_log(const std::string& path, int flags);

}  // namespace accelkit::tune
