#include "tune/trials/meter.h"

#include <algorithm>
#include <fstream>
#include <numeric>

#include "analysis/projection.h"
#include "base/error.h"
#include "base/text.h"
#include "model/dropped_detail.h"
#include "readers/reader.h"
#include "tune/trials/printed_number.h"

namespace accelkit::tune {
namespace {

using Source = Measure::Source;

constexpr double nanoseconds_in_ms = 1e6;

// The run succeeded, but gave no number to rank it by.
class NoTime : public Error {
 public:
  using Error::Error;
};

double mean_of(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

// Returns what the first group holds in each match. Where the pattern begins or ends with that
// group and it holds only a part of a number, as [0-9.]+ does of 1,204, the whole number is taken.
std::vector<std::string> matched_numerals(const std::string& line, const Regex& pattern) {
  std::vector<std::string> numerals;
  size_t done = 0;
  for (const auto& [whole, first_group] : pattern.find_all(line)) {
    const std::string_view group = first_group.value_or(whole.substr(0, 0));
    const size_t start = group.data() - line.data();
    if (start < done) continue;
    const std::string_view numeral = whole_numeral(
        line, start, group.size(), group.begin() == whole.begin(), group.end() == whole.end());
    done = numeral.data() + numeral.size() - line.data();
    numerals.emplace_back(numeral);
  }
  return numerals;
}

// A program whose launch has failed often prints a time of zero, which must not win. So a number
// that the pattern calls a time must be above zero, while any other score may be zero or negative.
bool names_a_time(const std::string& pattern) {
  static const Regex words(
      R"((^|[^a-zA-Z\\]|\\[a-zA-Z])([mun]?s(ecs?)?|(milli|micro|nano)?seconds)($|[^a-zA-Z])|[Tt]ime|[Ll]atency|[Ee]lapsed|[Dd]uration)",
      Regex::Syntax::ecmascript);
  return words.is_found_in(pattern);
}

// Returns the lengths of all intervals but the first `skip`, in milliseconds.
std::vector<double> after_skipping(std::vector<Interval> intervals, int skip) {
  if (std::ssize(intervals) <= skip)
    throw NoTime("it occurred {} times, and {} are skipped", intervals.size(), skip);
  std::ranges::sort(intervals, {}, &Interval::start);
  std::vector<double> lengths;
  for (const Interval interval : std::span(intervals).subspan(skip))
    lengths.push_back(static_cast<double>(interval.length()) / nanoseconds_in_ms);
  return lengths;
}

std::optional<double> kernel_time(const Trace& trace, const Regex& pattern, int skip) {
  const Events& kernels = trace[Kind::kernel];
  std::map<NameId, std::vector<Interval>> launches;
  for (RowIndex row = 0; row < kernels.size(); ++row)
    launches[kernels[Ref::name][row]].push_back({kernels.start(row), kernels.end(row)});
  std::optional<double> total;
  for (const auto& [name, intervals] : launches) {
    if (!pattern.is_found_in(trace.names[name])) continue;
    const std::vector<double> lengths = after_skipping(intervals, skip);
    total = std::reduce(lengths.begin(), lengths.end(), total.value_or(0));
  }
  return total;
}

std::optional<double> range_time(const Trace& trace, const std::string& name, int skip) {
  std::vector<Interval> instances;
  for (const Projection::Projected& projected :
       project_ranges(trace, Ownership::with_backward).ranges) {
    if (trace.name(Kind::range, projected.range) == name ||
        range_label(trace, projected.range) == name)
      instances.push_back(projected.on_device);
  }
  return instances.empty() ? std::nullopt : std::optional(mean_of(after_skipping(instances, skip)));
}

}  // namespace

Meter::Meter(const Measure& measure) : measure_(measure) {
  if (measure.source != Source::pattern && measure.source != Source::kernel) return;
  measure_.prints_times |= !measure.maximize && names_a_time(measure.what);
  pattern_.emplace(measure.what, Regex::Syntax::ecmascript);
  if (measure.source == Source::pattern && !pattern_->has_groups())
    throw Error(R"(the pattern '{}' needs brackets around the number, as in 'ms=(\S+)')",
                measure.what);
}

Command Meter::prefix(const std::string& capture) const {
  if (measure_.source != Source::kernel && measure_.source != Source::range) return {};
  Command command{own_executable(), "profile",  "--quiet", "--no-mpi",
                  "--no-stacks",    "--output", capture};
  if (measure_.source == Source::kernel) command.emplace_back("--no-operators");
  if (!measure_.backend.empty()) command.insert(command.end(), {"--backend", measure_.backend});
  command.emplace_back("--");
  return command;
}

std::vector<double> Meter::printed(const std::string& log) const {
  std::vector<double> numbers;
  std::ifstream file(log);
  int to_skip = measure_.skip;
  for (std::string text; std::getline(file, text);) {
    for (const std::string& line : split(text, '\r')) {
      // A progress bar separates its lines with carriage returns.
      for (const std::string& numeral : matched_numerals(line, *pattern_)) {
        if (to_skip-- > 0) continue;
        const std::optional<double> number = parse_printed_number(numeral);
        if (!number) throw NoTime("it printed '{}', which is not a number", numeral);
        if (measure_.prints_times && *number <= 0)
          throw NoTime("it printed '{}', which is not a time above zero", numeral);
        numbers.push_back(*number);
      }
    }
  }
  return numbers;
}

std::vector<double> Meter::recorded(const std::string& capture) const {
  Needs needs;
  needs.add(Kind::kernel, {accelkit::Value::start, accelkit::Value::duration, Ref::name});
  if (measure_.source == Source::range) Projection::add_needs(needs);
  std::vector<double> times;
  for (const auto& read : open_job(capture).ranks) {
    const Trace trace = read(needs).load();
    // A sum of kernels' times would lack those that were dropped, but a range's mean holds.
    if (trace.is_partial || trace.has_losses ||
        (dropped_time(trace) && measure_.source == Source::kernel))
      throw NoTime("its capture is not whole: {}", join(trace.warnings, " "));
    const std::optional<double> time = measure_.source == Source::kernel
                                           ? kernel_time(trace, *pattern_, measure_.skip)
                                           : range_time(trace, measure_.what, measure_.skip);
    if (time == 0) throw NoTime("its time on the device is zero");
    if (time) times.push_back(*time);
  }
  return times;
}

Trial Meter::read(const std::vector<std::string>& logs, const std::string& capture,
                  double wall_ms) const {
  if (measure_.source == Source::wall) return {.values = {wall_ms}};
  try {
    std::vector<double> by_rank;
    if (measure_.source == Source::pattern) {
      for (const std::string& log : logs) {
        if (const std::vector<double> numbers = printed(log); !numbers.empty())
          by_rank.push_back(mean_of(numbers));
      }
      if (by_rank.empty()) throw NoTime("it printed nothing that matches '{}'", measure_.what);
    } else {
      by_rank = recorded(capture);
    }
    if (by_rank.empty()) {
      throw NoTime("no {} '{}' ran on a device",
                   measure_.source == Source::kernel ? "kernel matching" : "work of a range",
                   measure_.what);
    }
    return {.values = {measure_.maximize ? std::ranges::min(by_rank) : std::ranges::max(by_rank)},
            .ranks = std::ssize(by_rank)};
  } catch (const NoTime& reason) {
    return {Outcome::no_time, reason.what()};
  }
}

}  // namespace accelkit::tune
