// The file in a rank's folder that caches what the rank worked out from its own records.
#pragma once

#include <filesystem>

#include "model/job.h"
#include "readers/capture/listed_files.h"

namespace accelkit::capture {

// `files` are those that the result was made from, and its times count from `start`, in Unix time.
// Throws Error.
void write_stored_result(const std::filesystem::path& rank_folder,
                         std::span<const ListedFile> files, int64_t start,
                         const std::string& bytes);

// Returns nothing if there is no result, if it is damaged, or if any of the files has changed.
std::optional<StoredResult> read_stored_result(const std::filesystem::path& rank_folder,
                                               std::span<const ListedFile> files,
                                               int64_t job_start);

}  // namespace accelkit::capture
