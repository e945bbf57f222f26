// Ranks the configurations of a case from its journal entries, and picks the winner.
#pragma once

#include "tune/journal/journal.h"
#include "tune/results/interval.h"
#include "tune/search/space.h"

namespace accelkit::tune {

struct Contender {
  Point point;
  Bindings parameters;
  Trial search;
  // The last failure in any final, or a trial that is ok if there was none.
  Trial latest_failure = {};
  // The measured values, by the name of the final.
  std::map<std::string, std::vector<double>> finals = {};
  // Whether a persistent program's outputs were verified in the latest trial.
  bool is_verified = false;

  [[nodiscard]] const Trial& verdict() const {
    return latest_failure.ok() ? search : latest_failure;
  }
};

// Returns the journal's configurations that are in the space, ordered by their value in the search.
// The best comes first, and failures come last.
std::vector<Contender> contenders(const std::vector<Entry>& entries, Space& space,
                                  const Measure& measure);

// A final measures a few of the best configurations and the default again, in turns. The search's
// best value is partly luck, which these new runs do not share.
struct Final {
  // The name is a checksum of all who entered, so that other finalists start afresh.
  std::string name;
  std::vector<const Contender*> finalists;  // Those that have failed are left out.
};

// Picks the best three configurations, or the next three if all of those have failed since. There
// may be no finalists.
Final choose_final(const std::vector<Contender>& all, const std::optional<Point>& default_point);

// The finals usually have this many, with the default.
inline constexpr int usual_finalists = 4;

// Returns another configuration that has passed, or null. The default is preferred, since it is the
// least likely to share a fault with the fastest.
const Contender* witness_for(const Contender& contender, const std::vector<Contender>& all,
                             const std::optional<Point>& default_point);

struct Winner {
  Point point;
  Estimate value;
  // The gain is how many times better than the default the winner is.
  std::optional<Estimate> gain;
  std::vector<Point> ties;  // The finalists that may be as good as the winner.
  // Scores of zero or less have no ratio. The winner then has this lead on the default, and no
  // gain.
  std::optional<Estimate> lead;
  bool is_verified = false;
};

// Every finalist must have run at least two rounds.
Winner pick_winner(const Final& final, const std::optional<Point>& default_point, const Spec& spec,
                   double confidence);

}  // namespace accelkit::tune
