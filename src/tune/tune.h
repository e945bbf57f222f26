#pragma once

#include "tune/progress.h"
#include "tune/search.h"
#include "tune/standings.h"

namespace accelkit::tune {

struct Options {
  std::string folder;
  size_t budget = 100;  // trials for each case
  uint64_t seed = 1;
  Strategy strategy = Strategy::model;
  size_t jobs = 1;
  Resume resume = Resume::all;
  Verbosity verbosity = Verbosity::failures;
  double confidence = 0.95;
};

struct CaseResult {
  std::vector<Contender> tried;
  std::optional<Point> default_point;
  std::optional<Winner> winner;  // unless all failed, none was allowed, or we were interrupted
  std::vector<Point> order;      // in which they were tried
  bool is_exhaustive = false;
};

struct Result {
  std::vector<CaseResult> cases;  // in the spec's order, as far as they were begun
  int interrupt = 0;              // the signal that ended it early
};

// Goes on from the folder's journal. It takes this process's signals, and ends all its children.
// Throws Error.
Result tune(const Spec& spec, const Options& options);

Bindings words_of(const Spec& spec, const Point& point);

}  // namespace accelkit::tune
