// A tuning's result as tables.
#pragma once

#include "base/page.h"
#include "tune/tune.h"

namespace accelkit::tune {

inline constexpr std::string_view incomplete_search_note =
    "The constraints are too hard to solve in full, so they may allow configurations that were not "
    "found. Fewer values, or a [derived] value in place of an equation, would help.";

// Lists every configuration that was tried, with the best of each case first.
Document all_results(const Spec& spec, const Result& result);

// Lists the winner of each case.
Document best_results(const Spec& spec, const Result& result);

// Returns a sentence on how many trials ran in this invocation, or "" if the tuning was not
// resumed.
std::string what_ran_now(const Result& result);

// Lists the winners for people to read, with counts of the trials that failed.
Document summary(const Spec& spec, const Result& result);

// The page has the summary, plots of the search, every trial, and the output of those that failed.
Page result_page(const Spec& spec, const Result& result);

}  // namespace accelkit::tune
