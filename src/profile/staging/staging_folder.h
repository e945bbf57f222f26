// The private folder on a local disk in which collectors record, when the capture is on a network.
#pragma once

#include <filesystem>
#include <optional>

#include "base/file.h"

namespace accelkit {

// The user's choice of a place for it. If this is set, records are staged wherever the capture is.
inline constexpr const char* staging_place_variable = "ACCELKIT_STAGING_DIR";

struct StagingFolder {
  std::filesystem::path path;
  Descriptor lock;  // A folder that nobody has locked was left by a run that was killed.
};

// Returns the folder to make it in, or nothing if collectors should write to the capture itself.
// Throws Error if the user's choice cannot be used.
std::optional<std::filesystem::path> choose_staging_place(const std::filesystem::path& capture);

// Also removes this user's folders that killed runs left in that place. Throws Error.
StagingFolder make_staging_folder(const std::filesystem::path& place);

}  // namespace accelkit
