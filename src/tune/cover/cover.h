// A cover is a few configurations that serve all cases, with a rule that picks one by shape.
#pragma once

#include <functional>

#include "tune/cover/rule.h"
#include "tune/journal/journal.h"
#include "tune/search/space.h"

namespace accelkit::tune {

// At most this many winners are tried on every case, so that the trials grow only with the cases.
inline constexpr size_t most_cover_candidates = 32;

// What a rule loses against each case's own winner. With ratios, 0.05 means 5% more than the
// winner, and the mean is geometric. Otherwise a loss is a difference of scores.
struct CoverLoss {
  size_t configurations = 0;
  double mean = 0;
  double worst = 0;
  size_t worst_case = 0;
  size_t cases_left_out = 0;  // These have a winner, but the rule gives them nothing.
};

struct CoveredCase {
  size_t case_index;
  size_t configuration;
  double value;
  double winners_value;
  double loss;
};

struct Cover {
  // There are none if no case has a winner. The rule's numbers index these.
  std::vector<Point> configurations = {};
  Rule rule = {};
  std::vector<CoveredCase> cases = {};
  std::vector<CoverLoss> losses = {};  // Smaller covers come first, and this one is last.
  bool has_ratios = true;
  // The root mean square of the gap between two trials of a winner, in the unit of a loss.
  double noise = 0;
  size_t distinct_winners = 0;
  // The cases whose winner failed when it was run again. They are treated as having none.
  std::vector<size_t> failed_winners = {};
  int64_t new_trials = 0;

  // Returns whether the rule gives a configuration to every case that had a winner.
  [[nodiscard]] bool is_complete() const {
    return failed_winners.empty() && (losses.empty() || losses.back().cases_left_out == 0);
  }
};

// What a cover needs of the tuning. The functions take a case's index.
struct CoverSource {
  std::vector<std::optional<Point>> winners;          // There is one for each case.
  std::function<std::vector<Entry>(size_t)> entries;  // They include those of earlier covers.
  // Runs a trial of each point, and journals it under `cover_final`. The flag says that a rule has
  // chosen these points, which have therefore run on this case before.
  std::function<std::vector<Trial>(size_t, const std::vector<Point>&, bool)> run;
};

// Measures the candidates on every case, as far as the journal lacks that, and finds the best
// cover of at most `most` configurations.
Cover find_cover(const Spec& spec, size_t most, const CoverSource& source);

}  // namespace accelkit::tune
