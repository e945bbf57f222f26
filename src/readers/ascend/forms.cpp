#include "readers/ascend/forms.h"

#include <filesystem>

#include "readers/text/numbers.h"

namespace accelkit::ascend {
namespace {

namespace fs = std::filesystem;

// torch_npu: X_ascend_pt/ASCEND_PROFILER_OUTPUT/, beside X_ascend_pt/PROF_*/.
// msprof: PROF_*/, with mindstudio_profiler_output/ or, before CANN 7, device_N/summary/.
std::optional<fs::path> output_folder(const fs::path& file) {
  std::error_code ignored;
  fs::path folder = file.parent_path();
  if (folder.filename() == "ASCEND_PROFILER_OUTPUT") return folder.parent_path();
  for (int level = 0; level < 3; ++level, folder = folder.parent_path()) {
    if (!folder.filename().native().starts_with("PROF_")) continue;
    const bool is_torchs = fs::exists(folder.parent_path() / "ASCEND_PROFILER_OUTPUT", ignored);
    return is_torchs ? folder.parent_path() : folder;
  }
  return std::nullopt;
}

// torch_npu names one file after it.
int64_t rank_of(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::path& path : fs::directory_iterator(folder, ignored)) {
    const int64_t rank = number_after(path.filename().native(), "profiler_info_");
    if (rank != no_value) return rank;
  }
  return no_value;
}

}  // namespace

VendorFile at_home(VendorFile file) {
  const fs::path path = fs::absolute(file.path).lexically_normal();
  const std::optional<fs::path> folder = output_folder(path);
  const bool is_database = file.form == &torch_database || file.form == &msprof_database;
  file.home = folder.value_or(path.parent_path());
  // msprof writes a table or a timeline in slices, and used to write one for each device.
  file.is_piece =
      !is_database && (folder || path.filename().native().find("_slice_") != std::string::npos);
  if (folder && file.rank == no_value) file.rank = rank_of(*folder);
  return file;
}

}  // namespace accelkit::ascend
