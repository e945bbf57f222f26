#include "tune/trials/step.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "tune/journal/files.h"
#include "tune/journal/used_files.h"
#include "tune/trials/full_disk.h"
#include "tune/trials/launches.h"

namespace accelkit::tune {
namespace {

namespace fs = std::filesystem;

constexpr size_t searched_log_bytes = 1 << 16;

std::string with_line(const ExitStatus& status, std::string_view line) {
  return status.describe() + (line.empty() ? "" : ": " + clipped(printable(line), 200));
}

// A compiler's first error says more than the last line, which is usually make's.
std::optional<std::string> first_error_in(const std::string& log) {
  for (const std::string& line : split(tail_of(log, searched_log_bytes), '\n')) {
    if (line.find("error: ") != std::string::npos) return std::string(trimmed(line));
  }
  return std::nullopt;
}

// Compilers say "Killed signal terminated program", "died due to signal 9" or "out of memory".
bool may_have_lacked_memory(const std::string& reason) {
  return reason.find("signal") != std::string::npos || reason.find("Killed") != std::string::npos ||
         reason.find("memory") != std::string::npos;
}

// The file has names and checksums in turn, each ended by a zero byte.
void write_products(const std::string& path, const Bindings& products) {
  std::string text;
  for (const auto& [name, checksum] : products)
    text += fmt::format("{1}{0}{2}{0}", '\0', name, checksum);
  write_file(path, text);
}

Bindings read_products(const std::string& path) {
  const std::vector<std::string> words = split(tail_of(path, SIZE_MAX), '\0');
  Bindings products;
  for (size_t i = 0; i + 1 < words.size(); i += 2) products.emplace(words[i], words[i + 1]);
  return products;
}

}  // namespace

std::string describe_failure(const Ended& ended, const std::string& log,
                             std::chrono::nanoseconds timeout) {
  if (ended.timed_out)
    return "had not ended after " + readable_time(static_cast<double>(timeout.count()));
  std::vector<std::string> lines = split(trimmed(tail_of(log, 4096)), '\n');
  // Lines that `profile` prints after the program has ended are not the program's last message.
  lines.erase(std::find_if(lines.begin() + 1, lines.end(),
                           [](const std::string& line) { return line.starts_with("accelkit: "); }),
              lines.end());
  // A line without letters or digits, such as a row of dashes, is no message either.
  while (lines.size() > 1 &&
         std::ranges::none_of(lines.back(), [](unsigned char c) { return isalnum(c) != 0; }))
    lines.pop_back();
  return with_line(ended.status, trimmed(lines.back()));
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

std::string Step::add_folder(Bindings& bindings) const {
  bindings[folder_name_] = "";
  std::string folder = store_ + '/' + checksum_of(join(filled(command_, bindings), {"\0", 1}));
  bindings[folder_name_] = folder;
  return folder;
}

std::optional<std::string> Step::run(const std::string& folder, const Bindings& bindings) {
  log_ = folder + ".log";
  fs::remove(folder + ".done");
  fs::remove_all(folder);
  if (!works_in_place(command_, folder_name_)) fs::create_directory(folder);
  Launch launch{filled(command_, bindings), log_};
  // Variables with placeholders are left out. They differ from trial to trial, so the step would
  // have to be repeated for each.
  std::ranges::copy_if(spec_.env, std::back_inserter(launch.variables),
                       [](const auto& entry) { return placeholders_in({entry.second}).empty(); });
  if (spec_.is_persistent) add_own_folder(launch.variables, "CPATH", "include");
  // A compiler, or the making of a golden result, may take far longer than a run.
  const auto timeout = std::max<std::chrono::nanoseconds>(spec_.timeout, std::chrono::hours(1));
  const Ended ended = run_all({launch}, spec_.folder, timeout, signals_);
  // On a full disk, even a step that succeeds may have left its files cut short.
  require_room(fs::path(store_).parent_path());
  if (!ended.failed) return std::nullopt;
  const std::optional<std::string> error = ended.timed_out ? std::nullopt : first_error_in(log_);
  return error ? with_line(ended.status, *error) : describe_failure(ended, log_, timeout);
}

// Returns the checksums of the step's products, by their absolute paths. A compiler writes those
// paths into its output, so nothing can be compared once the tuning's folder has moved.
Bindings Step::products(const std::string& folder, const Bindings& bindings) const {
  std::vector<fs::path> files;
  if (works_in_place(command_, folder_name_)) {
    for (const std::string& name : binaries_in_command(spec_, bindings))
      files.push_back(fs::path(spec_.folder) / name);
  } else if (fs::is_directory(folder)) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
      if (entry.is_regular_file() && entry.path().extension() != ".log") files.push_back(entry);
    }
  }
  Bindings checksums;
  for (const fs::path& file : files) checksums[fs::weakly_canonical(file)] = checksum_of_file(file);
  return checksums;
}

bool Step::has_other_products(Bindings bindings) {
  const std::string folder = add_folder(bindings);
  const Bindings stored = read_products(folder + ".products");
  if (stored.empty()) return false;
  const auto build = [&] {
    if (const std::optional<std::string> reason = run(folder, bindings))
      throw Error("the build, which worked when the trials were run, now {}; its output is in {}",
                  *reason, log_);
    return products(folder, bindings);
  };
  Bindings changed = build();
  std::erase_if(changed, [&](const auto& product) {
    return !stored.contains(product.first) || stored.at(product.first) == product.second;
  });
  if (!changed.empty()) {
    // The build runs again after a second, so that a file that holds its build time differs again
    // and is ignored.
    check_interrupt(signals_, std::chrono::milliseconds(1100));
    for (const auto& [name, checksum] : build()) {
      if (changed.contains(name) && changed.at(name) == checksum) return true;
    }
  }
  write_file(folder + ".done", "");
  last_done_ = folder;
  return false;
}

std::optional<std::string> Step::ensure(Bindings& bindings, Company company) {
  if (command_.empty()) return std::nullopt;
  const std::string folder = add_folder(bindings);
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
  if (works_in_place(command_, folder_name_) || !fs::exists(done)) {
    if (std::optional<std::string> reason = run(folder, bindings)) {
      if (company == Company::alone || !may_have_lacked_memory(*reason))
        write_file(failed, stamp_ + *reason);
      return reason;
    }
    if (folder_name_ == "build_dir" && !fs::exists(folder + ".products"))
      write_products(folder + ".products", products(folder, bindings));
    write_file(done, "");
  }
  last_done_ = folder;
  return std::nullopt;
}

}  // namespace accelkit::tune
