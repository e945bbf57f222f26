#pragma once

#include <map>

#include "reports/findings/gains.h"
#include "reports/findings/rule.h"
#include "reports/findings/timeline.h"
#include "reports/phases.h"

namespace accelkit {

// What the rules make of one rank.
struct RankFindings {
  int64_t rank = 0;
  bool is_timed = false;  // Its kernels did not run instrumented.
  bool has_device_work = false;
  SteadyStateNote note;
  int64_t steady_time = 0;
  std::vector<std::vector<Finding>> by_rule;
  std::vector<std::string> for_job_checks;   // by rule: what JobCheck::summarize() returned
  std::optional<replay::RankReplay> replay;  // of the findings that have a fix

  // Adds to every instant in it, for a job whose time 0 is another.
  void shift_times(int64_t distance);

  template <class Archive>
  void serialize(Archive& archive) {
    archive(rank, is_timed, has_device_work, note, steady_time, by_rule, for_job_checks, replay);
  }
};

// A finding as it is shown, with its ranks in `where`.
struct RankedFinding {
  const Rule* rule = nullptr;
  int64_t cost = 0;
  std::optional<double> share;  // of the steady state, in percent, if the cost is a time
  std::string where;
  std::string evidence;
  std::string advice;
  std::optional<int64_t> gain = {};  // in the steady state, if the fix was replayed
  std::string gain_text = {};        // a sentence

  // "12.0 ms (13%)" or "4.00 MB".
  [[nodiscard]] std::string cost_text() const;
};

struct Findings {
  // One that distorts the others comes first, then those in time, then those in bytes. Those in
  // time are in order of gain, or of cost where there is no gain.
  std::vector<RankedFinding> list;
  int64_t left_out = 0;
  int64_t steady_time = 0;   // of the average rank
  std::string steady_state;  // A sentence on the part that was judged. Empty if no times were.
  std::string all_clear;     // What to say if the list is empty.
  std::optional<int64_t> joint_gain = {};  // of all fixes that were replayed
  std::string on_gains = {};  // A sentence on that, or on why there are no gains. It may be empty.
};

// If findings are left out, the table's text says so.
Table table_of(const Findings& findings);

// Runs every rule on a job's ranks, and ranks what they find.
class RuleRunner {
 public:
  static Needs needs();

  enum class Gains : uint8_t { predicted, left_out };

  explicit RuleRunner(const Input& input, Gains gains = Gains::predicted);

  // Any thread may call this. The timeline is null if the rank's times are instrumented.
  [[nodiscard]] RankFindings scan(StoredTrace& trace, const Timeline* timeline,
                                  int64_t job_size) const;

  void merge(RankFindings rank);

  Findings finish(size_t most);

 private:
  struct Merged {
    const Rule* rule = nullptr;
    Finding costliest;
    int64_t steady_time = 0;
    int64_t rank = no_value;  // of the costliest; none for a finding about the whole job
    int64_t ranks = 0;
    std::optional<Gain> gain = {};
  };

  void keep(const Rule& rule, Finding finding, int64_t steady_time, int64_t rank);
  [[nodiscard]] std::vector<const Merged*> ranked() const;
  void predict_gains(Findings& findings);
  [[nodiscard]] std::string place_of(const Merged& merged) const;

  const Input& input_;
  Gains gains_;
  std::vector<std::unique_ptr<JobCheck>> job_checks_;  // by rule; null for the others
  std::map<std::pair<std::string_view, std::string>, Merged> found_;  // by rule and key
  std::vector<replay::RankReplay> replays_;
  std::string steady_state_;
  double steady_time_ = 0;  // summed over the timed ranks
  int64_t timed_ranks_ = 0;
  int64_t dropped_ = 0;
  bool has_device_work_ = false;
};

}  // namespace accelkit
