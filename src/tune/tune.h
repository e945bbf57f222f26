#pragma once

#include "tune/results/progress.h"
#include "tune/results/standings.h"
#include "tune/search/search.h"

namespace accelkit::tune {

struct Options {
  std::string folder;
  size_t budget = 100;  // trials for each case
  uint64_t seed = 1;
  Strategy strategy = Strategy::model;
  size_t jobs = 1;
  Resume resume = Resume::all;
  bool accepts_changes = false;  // keeps the trials although what they rest on has changed
  Verbosity verbosity = Verbosity::failures;
  double confidence = 0.95;
};

struct CaseResult {
  std::vector<Contender> tried;
  std::optional<Point> default_point;
  std::optional<Winner> winner;  // unless all failed, none was allowed, or we were interrupted
  std::vector<Point> order;      // in which they were tried
  bool is_exhaustive = false;    // if it is proven that the search covers every configuration
  bool has_run_dry = false;      // if it found fewer than the budget, and there may be more
};

struct Result {
  std::vector<CaseResult> cases;  // in the spec's order, as far as they were begun
  int interrupt = 0;              // the signal that ended it early
  std::string folder = {};
  bool is_resumed = false;  // if the journal had trials
  int64_t new_trials = 0;
  int64_t new_final_runs = 0;
};

// Goes on from the folder's journal. It takes this process's signals, and ends all its children.
// Throws Error.
Result tune(const Spec& spec, const Options& options);

Bindings words_of(const Spec& spec, const Point& point);

}  // namespace accelkit::tune
