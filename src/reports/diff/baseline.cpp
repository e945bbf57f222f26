#include "reports/diff/baseline.h"

#include <cmath>
#include <fstream>

#include "base/text.h"
#include "base/toml_file.h"

namespace accelkit {
namespace {

constexpr int64_t format_version = 1;
constexpr int64_t most_runs = 100'000;
constexpr std::string_view remedy = "`accelkit diff --save` writes a new one";

// Each entry has a line of its own, so that a change to the file is easy to review.
std::string list_text(std::string_view key, const std::vector<std::string>& entries) {
  std::string text = fmt::format("\n{} = [\n", key);
  for (const std::string& entry : entries) text += "  { " + entry + " },\n";
  return text + "]\n";
}

std::vector<std::string> count_entries(const Side& side) {
  std::vector<std::string> entries;
  for (const auto& [count, range] : side.counts) {
    entries.push_back(fmt::format("name = {}, least = {:.15g}, most = {:.15g}",
                                  json_string(info_of(count).name), range.least, range.most));
  }
  return entries;
}

std::vector<std::string> finding_entries(const Side& side) {
  std::vector<std::string> entries;
  for (const SeenFinding& finding : side.findings) {
    entries.push_back(fmt::format("rule = {}, where = {}, cost = {}, runs = {}",
                                  json_string(finding.rule), json_string(finding.where),
                                  json_string(finding.cost), finding.runs));
  }
  std::ranges::sort(entries);
  return entries;
}

std::string line_fields(const ComparedLine& line) {
  std::vector<std::string> work;
  for (const std::string& name : line.work) {
    if (work.size() < ComparedLine::most_saved_work) work.push_back(json_string(name));
  }
  return fmt::format("file = {}, line = {}, function = {}, work = [{}]", json_string(line.file),
                     line.number, json_string(line.function), join(work, ", "));
}

std::vector<std::string> time_entries(const Side& side) {
  const std::map<Subject::Sort, double> negligible = side.negligible_times();
  std::vector<std::string> entries;
  for (const auto& [subject, cost] : side.costs) {
    if (cost.time.mean < negligible.at(subject.sort)) continue;
    entries.push_back(fmt::format("kind = {}, {}, ns = {:.0f}, deviation = {:.0f}, count = {:.6g}",
                                  json_string(subject.label()),
                                  subject.is_line() ? line_fields(side.lines.at(subject.name))
                                                    : "name = " + json_string(subject.name),
                                  cost.time.mean, std::sqrt(cost.time.variance), cost.count));
  }
  return entries;
}

// A table of the file, whose values are checked as they are taken.
class Entry {
 public:
  Entry(const std::string& path, const toml::node& node) : path_(path), node_(node) {}

  [[noreturn]] void reject(const std::string& fault) const {
    const bool is_top = node_.source().begin.line <= 1;
    throw Error("{}{}: the baseline is damaged: {}; {}", path_,
                is_top ? "" : fmt::format(", line {}", node_.source().begin.line), fault, remedy);
  }

  template <class Value>
  [[nodiscard]] Value get(std::string_view key) const {
    const std::optional<Value> value = node_.at_path(key).value<Value>();
    if (!value) reject(fmt::format("`{}` is missing, or of the wrong type", key));
    if constexpr (std::is_arithmetic_v<Value>) {
      if (!(static_cast<double>(*value) >= 0 && static_cast<double>(*value) < 1e18))
        reject(fmt::format("`{}` cannot be {}", key, *value));
    }
    return *value;
  }

  [[nodiscard]] std::string text(std::string_view key) const { return get<std::string>(key); }

  [[nodiscard]] const toml::array& array(std::string_view key) const {
    const toml::array* array = node_.at_path(key).as_array();
    if (array == nullptr) reject(fmt::format("the list `{}` is missing", key));
    return *array;
  }

  [[nodiscard]] std::vector<Entry> entries(std::string_view key) const {
    std::vector<Entry> entries;
    for (const toml::node& node : array(key)) entries.emplace_back(path_, node);
    return entries;
  }

 private:
  const std::string& path_;
  const toml::node& node_;
};

void read_count(const Entry& entry, Side& side) {
  const std::string name = entry.text("name");
  const auto info = std::ranges::find(count_infos, name, &CountInfo::name);
  if (info == count_infos.end()) entry.reject(fmt::format("there is no count '{}'", name));
  const CountRange range{entry.get<double>("least"), entry.get<double>("most")};
  if (!side.counts.emplace(info->count, range).second)
    entry.reject(fmt::format("'{}' is there twice", name));
}

// Returns the line's text.
std::string read_line(const Entry& entry, Side& side) {
  ComparedLine line{entry.text("file"), entry.get<int32_t>("line"), entry.text("function")};
  for (const toml::node& name : entry.array("work")) line.work.insert(name.value_or(""));
  return side.lines.emplace(line.text(), line).first->first;
}

void read_time(const Entry& entry, Side& side) {
  const std::string kind = entry.text("kind");
  const auto label = std::ranges::find(Subject::sort_labels, kind);
  if (label == Subject::sort_labels.end()) entry.reject(fmt::format("there is no kind '{}'", kind));
  Subject subject{static_cast<Subject::Sort>(label - Subject::sort_labels.begin()), ""};
  subject.name = subject.is_line() ? read_line(entry, side) : entry.text("name");
  // toml++ does not convert an integer that a double cannot hold exactly.
  const auto nanoseconds = [&](const char* key) {
    return static_cast<double>(entry.get<int64_t>(key));
  };
  const Moments time{side.run_count, nanoseconds("ns"), std::pow(nanoseconds("deviation"), 2)};
  if (!side.costs.emplace(subject, CostSample{time, entry.get<double>("count")}).second)
    entry.reject(fmt::format("'{}' is there twice", subject.name));
}

toml::table parse_baseline(const std::string& path) {
  try {
    return read_toml(path);
  } catch (const Error& error) {
    std::ifstream file(path);
    if (!file) throw;
    int64_t number = 1;
    for (std::string line; std::getline(file, line); ++number) {
      if (line.starts_with("<<<<<<< "))
        throw Error("{}, line {}: the baseline has a merge conflict; {}", path, number, remedy);
    }
    throw Error("{}. If it is a damaged baseline, {}", error.what(), remedy);
  }
}

void check_version(const std::string& path, const toml::table& table) {
  const std::optional<int64_t> version = table["accelkit_baseline"].value<int64_t>();
  if (version.value_or(0) < 1) throw Error("{}: not a baseline; {}", path, remedy);
  if (*version > format_version) {
    throw Error("{}: a baseline of format {}, and this release reads up to {}; update accelkit",
                path, *version, format_version);
  }
}

}  // namespace

std::string baseline_text(const std::vector<RunCosts>& runs, bool uses_base_names) {
  const Side side = side_of(runs, have_steps_like(runs, runs[0].shape));
  if (const std::vector<std::string> faults = find_faults(side.runs); !faults.empty())
    throw Error("no baseline is saved: {}", faults[0]);
  const RunShape& shape = side.shape();
  // The list of times comes last, so that a file that is cut anywhere no longer parses or lacks it.
  return fmt::format(
             "# Written by `accelkit diff --save`, and read by `accelkit diff --baseline`.\n"
             "accelkit_baseline = {}\nruns = {}\nranks = {}\njob_size = {}\ndevice = {}\n"
             "base_names = {}\nstep = {}\nstep_noun = {}\ninferred_steps = {}\n",
             format_version, side.run_count, shape.ranks, shape.job_size, json_string(shape.device),
             uses_base_names, json_string(side.is_per_step ? shape.step : ""),
             json_string(shape.step_noun), shape.inferred_steps) +
         list_text("counts", count_entries(side)) + list_text("findings", finding_entries(side)) +
         list_text("times", time_entries(side));
}

Baseline read_baseline(const std::string& path) {
  const toml::table table = parse_baseline(path);
  check_version(path, table);
  const Entry top(path, table);
  const RunShape shape{
      top.get<int64_t>("ranks"), top.get<int64_t>("job_size"),       top.text("step"),
      top.text("step_noun"),     top.get<int64_t>("inferred_steps"), top.text("device")};
  Side side{.runs = {{path, shape}},
            .run_count = top.get<int64_t>("runs"),
            .is_per_step = !shape.step.empty(),
            .is_baseline = true};
  if (side.run_count < 1 || side.run_count > most_runs)
    top.reject(fmt::format("`runs` cannot be {}", side.run_count));
  for (const Entry& entry : top.entries("counts")) read_count(entry, side);
  for (const Entry& entry : top.entries("findings")) {
    side.findings.push_back({.rule = entry.text("rule"),
                             .where = entry.text("where"),
                             .cost = entry.text("cost"),
                             .runs = entry.get<int64_t>("runs")});
  }
  for (const Entry& entry : top.entries("times")) read_time(entry, side);
  if (!side.costs.contains(RunCosts::elapsed())) top.reject("it has no elapsed time");
  return {side, top.get<bool>("base_names")};
}

}  // namespace accelkit
