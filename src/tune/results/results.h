// A tuning's result as tables.
#pragma once

#include "base/page.h"
#include "tune/tune.h"

namespace accelkit::tune {

inline constexpr std::string_view run_dry_note =
    "The constraints are too hard to solve in full, so they may allow configurations that were not "
    "found. Fewer values, or a [derived] value in place of an equation, would help.";

// Every configuration that was tried, the best of each case first.
Document all_results(const Spec& spec, const Result& result);

// A row for each case.
Document best_results(const Spec& spec, const Result& result);

// For a tuning that was resumed, a sentence on how many trials ran now. Otherwise it is empty.
std::string what_ran_now(const Result& result);

// What a run's number is, for people.
std::string measure_title(const Measure& measure);

// The best results for people, with what failed.
Document summary(const Spec& spec, const Result& result);

// The summary, the search as pictures, every trial, and the output of those that failed.
Page result_page(const Spec& spec, const Result& result);

}  // namespace accelkit::tune
