#include "tune/step.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "tune/files.h"

namespace accelkit::tune {

namespace fs = std::filesystem;

std::string describe_failure(const Ended& ended, const std::string& log,
                             std::chrono::nanoseconds timeout) {
  if (ended.timed_out)
    return "had not ended after " + readable_time(static_cast<double>(timeout.count()));
  std::vector<std::string> lines = split(trimmed(tail_of(log, 4096)), '\n');
  // What `profile` says after a program's end is not that program's last word.
  lines.erase(std::find_if(lines.begin() + 1, lines.end(),
                           [](const std::string& line) { return line.starts_with("accelkit: "); }),
              lines.end());
  // Nor is a rule of dashes.
  while (lines.size() > 1 &&
         std::ranges::none_of(lines.back(), [](unsigned char c) { return isalnum(c) != 0; }))
    lines.pop_back();
  const std::string last_line(trimmed(lines.back()));
  return ended.status.describe() +
         (last_line.empty() ? "" : ": " + clipped(printable(last_line), 200));
}

bool works_in_place(const Command& step, const std::string& folder_name) {
  return !step.empty() && std::ranges::count(placeholders_in(step), folder_name) == 0;
}

Step::Step(const Spec& spec, Command command, std::string folder_name, std::string store,
           const HeldSignals& signals)
    : spec_(spec),
      command_(std::move(command)),
      folder_name_(std::move(folder_name)),
      store_(std::move(store)),
      signals_(signals) {}

std::optional<std::string> Step::ensure(Bindings& bindings) {
  if (command_.empty()) return std::nullopt;
  bindings[folder_name_] = "";
  const std::string folder =
      store_ + '/' + checksum_of(join(filled(command_, bindings), {"\0", 1}));
  bindings[folder_name_] = folder;
  if (folder == last_done_) return std::nullopt;

  last_done_.clear();
  log_ = folder + ".log";
  const std::string done = folder + ".done";
  fs::create_directories(store_);
  // Other trials may be running beside this one.
  const Descriptor lock = lock_file(folder + ".lock", true);
  const std::string failed = folder + ".failed";
  if (fs::exists(failed)) {
    const std::string note = InputFile(failed).head(4096);
    if (note.starts_with(stamp_)) return note.substr(stamp_.size());
  }
  const bool is_in_place = works_in_place(command_, folder_name_);
  if (is_in_place || !fs::exists(done)) {
    fs::remove_all(folder);
    if (!is_in_place) fs::create_directory(folder);
    Launch launch{filled(command_, bindings), log_};
    // The others differ from trial to trial, and the step would have to be repeated for each.
    std::ranges::copy_if(spec_.env, std::back_inserter(launch.variables),
                         [](const auto& entry) { return placeholders_in({entry.second}).empty(); });
    // A compiler, or the making of a golden result, may take far longer than a run.
    const auto timeout = std::max<std::chrono::nanoseconds>(spec_.timeout, std::chrono::hours(1));
    const Ended ended = run_all({launch}, spec_.folder, timeout, signals_);
    if (ended.failed) {
      std::string reason = describe_failure(ended, log_, timeout);
      write_file(failed, stamp_ + reason);
      return reason;
    }
    write_file(done, "");
  }
  last_done_ = folder;
  return std::nullopt;
}

}  // namespace accelkit::tune
