// Tells a failure that a full disk has caused from one of the configuration's own.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "tune/verify/check.h"

namespace accelkit::tune {

// Returns whether the folder's disk, and the user's quota on it, have more than a few blocks left.
bool has_room(const std::string& folder);

// Throws Error unless has_room() holds.
void require_room(const std::string& folder);

// Returns whether a program's output has the system's message for a full disk or quota.
bool tells_of_full_disk(const std::string& log);

// Returns whether a check failed because the output ends early, at a block's end, as a full disk
// leaves it.
bool is_output_cut_short(const CheckSettings& settings, const Verdict& verdict);

// The sizes of the files in a folder and below, by their paths from there.
using FileSizes = std::map<std::string, uint64_t>;

FileSizes sizes_in(const std::string& folder);
uint64_t total_of(const FileSizes& sizes);

// Returns whether any file ends at a block's end.
bool may_any_be_cut_short(const FileSizes& sizes);

// Returns whether a file that ended at a block's end in one run is longer in another.
bool has_a_cut_file_grown(const FileSizes& before, const FileSizes& after);

}  // namespace accelkit::tune
