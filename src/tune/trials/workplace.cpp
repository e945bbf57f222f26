#include "tune/trials/workplace.h"

#include <fmt/core.h>

#include <filesystem>

#include "tune/journal/files.h"

namespace accelkit::tune {
namespace {

namespace fs = std::filesystem;

constexpr size_t kept_log_bytes = 1 << 16;
constexpr std::string_view kept_log_mark = " (see failed/";

}  // namespace

Trial Workplace::failure(Outcome outcome, const std::string& detail, const std::string& log) const {
  const std::string output = tail_of(log, kept_log_bytes);
  if (output.empty()) return {outcome, detail};
  const std::string name = checksum_of(output) + ".log";
  fs::create_directories(folder + "/failed");
  write_file(folder + "/failed/" + name, output);
  return {outcome, fmt::format("{}{}{})", detail, kept_log_mark, name)};
}

std::string kept_output(const std::string& folder, const Trial& trial) {
  const size_t mark = trial.detail.rfind(kept_log_mark);
  if (mark == std::string::npos || !trial.detail.ends_with(".log)")) return "";
  std::string name = trial.detail.substr(mark + kept_log_mark.size());
  name.pop_back();
  const fs::path path = fs::path(folder) / "failed" / fs::path(name).filename();
  return tail_of(path, kept_log_bytes);
}

}  // namespace accelkit::tune
