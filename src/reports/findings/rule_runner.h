#pragma once

#include <map>

#include "reports/findings/rule.h"
#include "engine/input.h"

namespace accelkit {

// Runs every rule on a job's ranks, one at a time, and ranks what they find.
class RuleRunner {
 public:
  static Needs needs();

  explicit RuleRunner(const Input& input);

  void add(const Trace& trace);

  // The costliest findings: one that distorts the others, those in time, then those in bytes.
  Table finish(size_t most_rows);

  // A sentence on the part of the run that was judged. Empty if no times were.
  [[nodiscard]] const std::string& window() const { return window_; }

  // What to say if there are no findings.
  [[nodiscard]] std::string all_clear() const;

 private:
  struct Merged {
    const Rule* rule = nullptr;
    Finding costliest;
    int64_t steady_time = 0;
    int64_t rank = no_value;  // of the costliest; none for a finding about the whole job
    int64_t ranks = 0;
  };

  void keep(const Rule& rule, Finding finding, int64_t steady_time, int64_t rank);
  [[nodiscard]] std::vector<const Merged*> ranked() const;
  [[nodiscard]] std::string place_of(const Merged& merged) const;

  const Input& input_;
  std::vector<std::pair<const Rule*, std::unique_ptr<JobCheck>>> job_checks_;
  std::map<std::pair<std::string_view, std::string>, Merged> found_;  // by rule and key
  std::string window_;
  double steady_time_ = 0;  // summed over the timed ranks
  int64_t timed_ranks_ = 0;
  int64_t dropped_ = 0;
  bool has_device_work_ = false;
};

}  // namespace accelkit
