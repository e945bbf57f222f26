// What a case's journal entries come to.
#pragma once

#include "tune/journal/journal.h"
#include "tune/results/interval.h"
#include "tune/search/space.h"

namespace accelkit::tune {

struct Contender {
  Point point;
  Bindings parameters;
  Trial search;
  Trial latest_failure = {};                               // in any final; ok if there was none
  std::map<std::string, std::vector<double>> finals = {};  // its values in each

  [[nodiscard]] const Trial& verdict() const {
    return latest_failure.ok() ? search : latest_failure;
  }
};

// Those that are in the space, by their value in the search: the best first, and failures last.
std::vector<Contender> contenders(const std::vector<Entry>& entries, Space& space,
                                  const Measure& measure);

// A few of the best, and the default, measured again in turns. The search's best value is partly
// luck, and these runs are not.
struct Final {
  std::string name;                     // of who entered it, so that another field starts afresh
  std::vector<const Contender*> field;  // that have not failed
};

// The best three, or the next three if all of those have failed since. Its field may be empty.
Final choose_final(const std::vector<Contender>& all, const std::optional<Point>& default_point);

struct Winner {
  Point point;
  Estimate value;
  std::optional<Estimate> gain;  // how many times better than the default
  std::vector<Point> ties;       // finalists that may be as good
};

// Every finalist has run its rounds.
Winner crown(const Final& final, const std::optional<Point>& default_point, const Measure& measure,
             double confidence);

}  // namespace accelkit::tune
