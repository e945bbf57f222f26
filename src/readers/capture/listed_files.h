// Which record files a rank's folder holds, and which it has lost.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "capture/format.h"

namespace accelkit::capture {

struct ListedFile {
  std::string path;
  std::optional<FileHeader> header;
  bool has_damaged_header = false;
};

// In the order in which they were made. What a damaged header lacks is taken from the others.
std::vector<ListedFile> list_files(const std::filesystem::path& rank_folder, int32_t rank);

bool is_from(const ListedFile& file, std::string_view collector);

// Whether `profile` or its monitor wrote the file, and not a process of the program.
bool is_supervisors(const ListedFile& file);

// Whether the `profile` with this header ran the rank's program itself, and not its launcher. The
// job has `rank_count` ranks, or 0 if no launcher says.
bool ran_rank_itself(const FileHeader& supervisor, int64_t rank, int32_t rank_count);

// The names in the folder's file list that are no longer in the folder.
std::vector<std::string> missing_files(const std::filesystem::path& rank_folder);

// Format 1 has no file list, but its size counter counts every page that a file was given, and one
// more for each further thread that wrote in it.
bool size_counter_shows_missing_file(const std::filesystem::path& rank_folder,
                                     uint64_t further_threads);

}  // namespace accelkit::capture
