#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "model/trace.h"

namespace accelkit {

// A rule's findings with the same key on several ranks become one, the costliest.
struct Finding {
  int64_t cost = 0;      // in the rule's unit
  std::string where;     // "kernel vadd"
  std::string evidence;  // sentences
  std::string advice;    // one concrete change
  std::string key;       // If this is empty, `where` is the key, and must hold no measurement.
};

class Timeline;

// One rank, as rules see it.
struct Rank {
  const Trace& trace;
  const Timeline* timeline;                      // null if its times are instrumented
  std::function<void(const std::string&)> warn;  // of what a rule could not observe
  int64_t job_size = 1;
};

// Judges the ranks together. It is shown one at a time, and keeps little of each.
class JobCheck {
 public:
  virtual ~JobCheck() = default;
  virtual void add(const Rank& rank) = 0;
  virtual std::vector<Finding> finish() = 0;
};

template <class Check>
std::unique_ptr<JobCheck> start() {
  return std::make_unique<Check>();
}

enum class CostUnit {
  nanoseconds,  // of one rank's steady state; such rules do not run on instrumented times
  bytes
};

struct Rule {
  std::string_view name;
  CostUnit unit = CostUnit::nanoseconds;
  // A finding that costs less of the steady state is dropped. Runs of one job commonly differ by a
  // few percent, so a user could not confirm a smaller gain.
  double least_share = 0.05;
  bool distorts_others = false;         // so that its finding comes first
  void (*add_needs)(Needs&) = nullptr;  // beyond those of the Timeline
  // One of these two:
  std::vector<Finding> (*check_rank)(const Rank&) = nullptr;
  std::unique_ptr<JobCheck> (*start_job_check)() = nullptr;
};

#define ACCELKIT_RULE(rule) extern const Rule rule;
#include "reports/findings/rules.inc"
#undef ACCELKIT_RULE

}  // namespace accelkit
