#include "tune/journal/journal.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <simdjson.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "base/error.h"
#include "base/lists.h"
#include "base/message.h"
#include "base/system_files.h"
#include "base/text.h"
#include "tune/journal/files.h"

namespace accelkit::tune {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr int64_t format_version = 2;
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

// JSON holds only Unicode, so a cell in another encoding is also stored as its bytes.
std::string bytes_member(const Bindings& cells) {
  std::vector<std::string> members;
  for (const auto& [name, cell] : cells) {
    if (simdjson::validate_utf8(cell)) continue;
    const std::vector<uint8_t> bytes(cell.begin(), cell.end());
    members.push_back(fmt::format("{}:[{}]", json_string(name), fmt::join(bytes, ",")));
  }
  return members.empty() ? "" : R"(,"case_bytes":{)" + join(members, ",") + '}';
}

std::string persistent_members(const Trial& trial) {
  if (!trial.quantity) return "";
  return fmt::format(R"(,"measured":"{}","verified":{})", name_of(*trial.quantity),
                     trial.is_verified);
}

Bindings cells_in(simdjson::dom::element entry) {
  Bindings cells = bindings_in(entry["case"]);
  simdjson::dom::object exact;
  if (entry["case_bytes"].get(exact) != simdjson::SUCCESS) return cells;
  for (const auto [name, bytes] : exact) {
    std::string& cell = cells[std::string(name)];
    cell.clear();
    for (const simdjson::dom::element byte : simdjson::dom::array(bytes))
      cell += static_cast<char>(uint64_t(byte));
  }
  return cells;
}

struct JournalHeader {
  int64_t version;
  Bindings fingerprint;
};

JournalHeader parse_header(const std::string& line, const std::string& path) {
  simdjson::dom::parser parser;
  const simdjson::dom::element header = parser.parse(line);
  const int64_t version = header["accelkit_journal"];
  if (version > format_version)
    throw Error(
        "{}: a later accelkit wrote it, in format {}; upgrade accelkit, or give -o another folder",
        path, version);
  return {version, bindings_in(header["fingerprint"])};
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
  for (const char* own :
       {"builds", "cases", "failed", "pairs", "result.csv", "best_result.csv", "result.html",
        "best.json", "best.py", "best.h", "kept", "trials.csv", "preset.toml", "journal.jsonl"}) {
    if (fs::exists(folder + '/' + own)) fs::rename(folder + '/' + own, name + '/' + own);
  }
  tell("the earlier trials are now in " + name);
}

}  // namespace

std::string entry_line(const Entry& entry) {
  return fmt::format(
      R"({{"case":{}{},"parameters":{},"final":{},"outcome":"{}","values":[{}],"ranks":{},"detail":{}{}}})"
      "\n",
      object_of(entry.cells), bytes_member(entry.cells), object_of(entry.parameters),
      json_string(entry.final), name_of(entry.trial.outcome), fmt::join(entry.trial.values, ","),
      entry.trial.ranks, json_string(entry.trial.detail), persistent_members(entry.trial));
}

Entry parse_entry(const std::string& line) {
  simdjson::dom::parser parser;
  const simdjson::dom::element object = parser.parse(line);
  const auto* name = std::ranges::find(outcome_names, std::string_view(object["outcome"]));
  Entry entry{cells_in(object),
              bindings_in(object["parameters"]),
              std::string(std::string_view(object["final"])),
              {static_cast<Outcome>(name - outcome_names.begin()),
               std::string(std::string_view(object["detail"]))}};
  entry.trial.ranks = int64_t(object["ranks"]);
  std::vector<double>& values = entry.trial.values;
  for (const simdjson::dom::element value : simdjson::dom::array(object["values"]))
    values.push_back(double(value));
  if (std::string_view measured; object["measured"].get(measured) == simdjson::SUCCESS) {
    entry.trial.quantity = parse_quantity(measured);
    entry.trial.is_verified = bool(object["verified"]);
  }
  if (name == outcome_names.end() || (entry.trial.ok() && values.empty()))
    throw simdjson::simdjson_error(simdjson::INCORRECT_TYPE);
  return entry;
}

Journal::Journal(const std::string& folder, std::vector<std::string> case_names, Resume resume)
    : path_(folder + journal_name), case_names_(std::move(case_names)), lock_(lock_folder(folder)) {
  if (resume == Resume::nothing && fs::exists(path_)) move_aside(folder);
  if (fs::exists(path_)) load(resume);
}

Bindings Journal::key_of(Bindings cells) const {
  std::erase_if(cells,
                [&](const auto& cell) { return std::ranges::count(case_names_, cell.first) == 0; });
  return cells;
}

void Journal::remember(Entry entry) {
  auto& by_case = entry.final == cover_final ? cover_entries_ : entries_;
  by_case[key_of(entry.cells)].push_back(std::move(entry));
}

std::vector<Entry> Journal::with_cover(const Bindings& cells) {
  std::vector<Entry> all = of_case(cells);
  append(all, cover_entries_[key_of(cells)]);
  return all;
}

void Journal::load(Resume resume) {
  const InputFile file(path_);
  std::vector<std::string> lines = split(file.head(file.size()), '\n');
  is_file_current_ = lines.back().empty();
  lines.pop_back();  // This is nothing, or a line that was not finished.
  size_t number = 0;
  try {
    // The header comes first, since it says whether the other lines can be understood.
    if (!lines.empty()) {
      JournalHeader header = parse_header(lines[0], path_);
      fingerprint_ = std::move(header.fingerprint);
      // The trials of format 1 are valid in format 2, so only the header is rewritten.
      is_file_current_ &= header.version == format_version;
    }
    while (++number < lines.size()) {
      Entry entry = parse_entry(lines[number]);
      // A result that was wrong once may be a race, which a second try would hide.
      if (resume == Resume::retrying && !entry.trial.ok() &&
          entry.trial.outcome != Outcome::wrong) {
        is_file_current_ = false;
        continue;
      }
      lines_ += lines[number] + '\n';
      remember(std::move(entry));
    }
  } catch (const simdjson::simdjson_error&) {
    throw Error("{}, line {}: damaged; {}start anew with --restart", path_, number + 1,
                number == 0 ? "" : "remove the line, or ");
  }
}

void Journal::save(const Bindings& fingerprint) {
  if (!is_file_current_ || fingerprint != fingerprint_) {
    write_file(path_, fmt::format("{{\"accelkit_journal\":{},\"fingerprint\":{}}}\n{}",
                                  format_version, object_of(fingerprint), lines_));
  }
  fingerprint_ = fingerprint;
  is_file_current_ = true;
  file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (!file_) throw Error("{}: {}", path_, errno_text());
}

void Journal::add(Entry entry) {
  const std::string line = entry_line(entry);
  write_all(file_.get(), line, path_);
  lines_ += line;
  // A killed process loses nothing that it has written. Syncing guards only against a power cut, so
  // it is done at most once a second.
  if (const auto now = std::chrono::steady_clock::now(); now - synced_ > 1s) {
    fdatasync(file_.get());
    synced_ = now;
  }
  remember(std::move(entry));
}

}  // namespace accelkit::tune
