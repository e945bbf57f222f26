#pragma once

#include "tune/cover/cover.h"
#include "tune/results/progress.h"
#include "tune/results/standings.h"
#include "tune/search/search.h"

namespace accelkit::tune {

struct Options {
  std::string folder;
  size_t budget = 100;                                 // The number of trials for each case.
  std::optional<std::chrono::nanoseconds> time_limit;  // This one is for all cases together.
  uint64_t seed = 1;
  Strategy strategy = Strategy::model;
  size_t jobs = 1;
  Resume resume = Resume::all;
  // Whether to keep the journal's trials although its fingerprint has changed.
  bool accepts_changes = false;
  Verbosity verbosity = Verbosity::failures;
  double confidence = 0.95;
  size_t cover = 0;  // If this is not 0, a cover of at most this many configurations is found.
};

struct CaseResult {
  std::vector<Contender> tried;
  std::optional<Point> default_point;
  // There is no winner if all trials failed, none was allowed, or tune was interrupted.
  std::optional<Winner> winner;
  std::vector<Point> order;    // The configurations in the order in which they were tried.
  bool is_exhaustive = false;  // Whether the search is proven to cover every configuration.
  // Whether the search found fewer configurations than the budget, although there may be more.
  bool is_search_incomplete = false;
  bool has_run_out_of_time = false;
};

struct Result {
  std::vector<CaseResult> cases;  // The cases that were begun, in the spec's order.
  int interrupt = 0;              // The signal that ended the tuning early, or 0.
  std::string folder = {};
  Quantity quantity = Quantity::wall_time;
  bool is_resumed = false;  // Whether the journal had trials already.
  int64_t new_trials = 0;
  int64_t new_final_runs = 0;
  std::optional<Cover> cover = {};
};

// Tunes the spec, continuing from the folder's journal. It takes over this process's signals, and
// ends all its children. Throws Error.
Result tune(const Spec& spec, const Options& options);

Bindings words_of(const Spec& spec, const Point& point);

}  // namespace accelkit::tune
