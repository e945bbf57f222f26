#include "tune/journal.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <simdjson.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "base/error.h"
#include "base/message.h"
#include "base/system_files.h"
#include "base/text.h"
#include "tune/files.h"

namespace accelkit::tune {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr int64_t format_version = 1;
constexpr const char* journal_name = "/journal.jsonl";
constexpr const char* lock_name = "/lock";

std::string object_of(const Bindings& bindings) {
  std::vector<std::string> members;
  for (const auto& [name, value] : bindings)
    members.push_back(json_string(name) + ':' + json_string(value));
  return '{' + join(members, ",") + '}';
}

Bindings bindings_in(simdjson::dom::object object) {
  Bindings bindings;
  for (const auto [name, value] : object) bindings.emplace(name, std::string_view(value));
  return bindings;
}

// The parts that differ.
std::vector<std::string> changes_since(const std::string& line, const Bindings& fingerprint) {
  simdjson::dom::parser parser;
  const simdjson::dom::element header = parser.parse(line);
  if (int64_t(header["accelkit_journal"]) > format_version)
    throw Error("a later accelkit wrote it");
  const Bindings stored = bindings_in(header["fingerprint"]);
  std::vector<std::string> changed;
  for (const auto& [part, checksum] : fingerprint) {
    const auto old = stored.find(part);
    if (old != stored.end() && old->second != checksum) changed.push_back(part);
  }
  return changed;
}

// A run that was killed a moment ago may still be ending its trial.
Descriptor lock_folder(const std::string& folder) {
  if (!names_in(folder).empty() && !fs::exists(folder + journal_name) &&
      !fs::exists(folder + lock_name))
    throw Error("{} has other files in it; give -o a new folder", folder);
  fs::create_directories(folder);
  for (int tries = 0; tries < 600; ++tries) {
    if (Descriptor lock = lock_file(folder + lock_name, false)) return lock;
    std::this_thread::sleep_for(10ms);
  }
  throw Error("another tune is running in {}; wait for it, or give -o another folder", folder);
}

void move_aside(const std::string& folder) {
  std::string name;
  for (int number = 1; fs::exists(name = fmt::format("{}/earlier-{}", folder, number)); ++number)
    continue;
  fs::create_directory(name);
  for (const char* own : {"builds", "cases", "failed", "pairs", "result.csv", "best_result.csv",
                          "result.html", "kept", "trials.csv", "preset.toml", "journal.jsonl"}) {
    if (fs::exists(folder + '/' + own)) fs::rename(folder + '/' + own, name + '/' + own);
  }
  tell("the earlier trials are now in " + name);
}

}  // namespace

std::string entry_line(const Entry& entry) {
  return fmt::format(
      R"({{"case":{},"parameters":{},"final":{},"outcome":"{}","values":[{}],"ranks":{},"detail":{}}})"
      "\n",
      object_of(entry.cells), object_of(entry.parameters), json_string(entry.final),
      name_of(entry.trial.outcome), fmt::join(entry.trial.values, ","), entry.trial.ranks,
      json_string(entry.trial.detail));
}

Entry parse_entry(const std::string& line) {
  simdjson::dom::parser parser;
  const simdjson::dom::element object = parser.parse(line);
  const auto* name = std::ranges::find(outcome_names, std::string_view(object["outcome"]));
  Entry entry{bindings_in(object["case"]),
              bindings_in(object["parameters"]),
              std::string(std::string_view(object["final"])),
              {static_cast<Outcome>(name - outcome_names.begin()),
               std::string(std::string_view(object["detail"]))}};
  entry.trial.ranks = int64_t(object["ranks"]);
  std::vector<double>& values = entry.trial.values;
  for (const simdjson::dom::element value : simdjson::dom::array(object["values"]))
    values.push_back(double(value));
  if (name == outcome_names.end() ||
      (entry.trial.ok() && (values.empty() || std::ranges::min(values) <= 0)))
    throw simdjson::simdjson_error(simdjson::INCORRECT_TYPE);
  return entry;
}

Journal::Journal(const std::string& folder, const Bindings& fingerprint, Resume resume)
    : path_(folder + journal_name), lock_(lock_folder(folder)) {
  if (resume == Resume::nothing && fs::exists(path_)) move_aside(folder);
  const std::string header = fmt::format("{{\"accelkit_journal\":{},\"fingerprint\":{}}}\n",
                                         format_version, object_of(fingerprint));
  write_file(path_, header + (fs::exists(path_) ? load(fingerprint, resume) : ""));
  file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (!file_) throw Error("{}: {}", path_, errno_text());
}

// Returns the lines to keep.
std::string Journal::load(const Bindings& fingerprint, Resume resume) {
  const InputFile file(path_);
  std::vector<std::string> lines = split(file.head(file.size()), '\n');
  lines.pop_back();  // nothing, or a line that was not finished
  std::string kept;
  size_t number = 1;
  try {
    for (; number < lines.size(); ++number) {
      Entry entry = parse_entry(lines[number]);
      // A result that was wrong once may be a race, which a second try would hide.
      if (resume == Resume::retrying && !entry.trial.ok() && entry.trial.outcome != Outcome::wrong)
        continue;
      kept += lines[number] + '\n';
      entries_[entry.cells].push_back(std::move(entry));
    }
    number = 0;
    const std::vector<std::string> changed =
        lines.empty() ? lines : changes_since(lines[0], fingerprint);
    if (changed.empty()) return kept;
    if (!kept.empty()) throw Error("{} changed since its trials were run", join(changed, " and "));
    for (const char* outdated : {"builds", "cases"})
      fs::remove_all(fs::path(path_).replace_filename(outdated));
  } catch (const simdjson::simdjson_error&) {
    throw Error("{}, line {}: damaged; remove the line, or start anew with --restart", path_,
                number + 1);
  } catch (const Error& error) {
    throw Error("{}: {}. Start anew with --restart, which keeps them, or give -o another folder",
                path_, error.what());
  }
  return kept;
}

void Journal::add(Entry entry) {
  write_all(file_.get(), entry_line(entry), path_);
  // A kill loses nothing that is written. Against a power cut, a second's trials may wait together.
  if (const auto now = std::chrono::steady_clock::now(); now - synced_ > 1s) {
    fdatasync(file_.get());
    synced_ = now;
  }
  entries_[entry.cells].push_back(std::move(entry));
}

}  // namespace accelkit::tune
