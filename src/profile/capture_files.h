#pragma once

#include <filesystem>

namespace accelkit {

// What `profile`s leave for each other in a capture. Readers ignore them.
inline constexpr const char* claim_name = "claimed";      // in a rank's folder
inline constexpr const char* finished_name = "finished";  // a folder with a file for each rank

// Whether `profile`, on any host, or a recorded process, on this one, is still at work in it.
bool is_capture_in_use(const std::filesystem::path& folder);

// Deletes all of a capture's own files but its manifest. Anything of the user's stays.
void empty_capture(const std::filesystem::path& folder);

// Deletes its manifest too, and the folder if that leaves it empty.
void remove_capture(const std::filesystem::path& folder);

// Whether the program failed before it loaded any collector. Such a capture is not worth keeping.
bool is_empty_and_failed(const std::filesystem::path& folder);

// Writes a rank folder's list of its record files. If that fails, there is no list.
void write_file_list(const std::filesystem::path& rank_folder);

}  // namespace accelkit
