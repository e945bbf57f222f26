#include "reports/diff/gate.h"

#include <fmt/format.h>

#include "base/statistics.h"

namespace accelkit {
namespace {

constexpr double least_gated_share = 0.05;

// A change's difference and noise, as percentages of the time before.
struct Percentages {
  explicit Percentages(const Change& change)
      : growth(percent(change.difference(), change.before.time)),
        noise(percent(change.noise.value_or(change.step_noise.value_or(0)), change.before.time)) {}

  double growth;
  double noise;
};

bool is_regression(const Change& change, double most_percent) {
  // No kernel at all is a fall-back to the CPU, or a failed recording.
  if (change.subject.sort == Subject::Sort::total && change.before.time > 0 &&
      change.after.time == 0) {
    return true;
  }
  const Percentages size(change);
  return size.growth > most_percent && size.growth > size.noise;
}

// A slowdown of the given size would lie within the noise, and the measured change allows for one.
bool is_hidden_by_noise(const Change& change, double most_percent) {
  const Percentages size(change);
  return size.noise > most_percent && size.growth + size.noise > most_percent;
}

// A table that is cut at the end of a line, or a recording of a fixed length, bears no mark of
// damage. Slower kernels then show only as fewer and longer launches.
bool has_fewer_and_slower_launches(const Change& change, double most_percent) {
  if (change.subject.sort != Subject::Sort::kernel || change.after.count == 0 ||
      change.after.count >= change.before.count) {
    return false;
  }
  const double launch_before = change.before.time / change.before.count;
  return percent(change.after.time / change.after.count - launch_before, launch_before) >
         most_percent;
}

}  // namespace

GateResult apply_gate(const Comparison& comparison, double most_percent) {
  const Change& elapsed = comparison.changes[0];
  std::vector<std::string> failures;
  std::vector<std::string> doubts;
  bool is_noisy = false;
  for (const Change& change : comparison.changes) {
    const bool is_gated = change.subject.sort == Subject::Sort::total ||
                          change.after.time >= least_gated_share * elapsed.after.time;
    if (!is_gated) continue;
    if (is_regression(change, most_percent)) {
      failures.push_back(fmt::format("above {}%: {}", most_percent, describe(change)));
    } else if (is_hidden_by_noise(change, most_percent)) {
      is_noisy = true;
      doubts.push_back(fmt::format("inconclusive: {}, with noise of ±{:.1f}%{}", describe(change),
                                   Percentages(change).noise,
                                   change.noise ? "" : " between the steps"));
    } else if (comparison.step_range.empty() &&
               has_fewer_and_slower_launches(change, most_percent)) {
      doubts.push_back(fmt::format(
          "inconclusive: {} has {:.0f} launches in place of {:.0f}, and they are slower. If a run "
          "may be shorter, --step names the range to compare by.",
          describe(change.subject), change.after.count, change.before.count));
    }
  }
  if (!comparison.faults.empty())
    failures.push_back("failed, since the runs cannot be compared: " + comparison.faults[0]);
  if (!failures.empty()) return {GateResult::Status::failed, failures};
  if (is_noisy) {
    doubts.push_back(
        fmt::format("The noise hides a change of {}%. Add runs to each side, or raise the limit.",
                    most_percent));
  }
  return {doubts.empty() ? GateResult::Status::passed : GateResult::Status::inconclusive, doubts};
}

}  // namespace accelkit
