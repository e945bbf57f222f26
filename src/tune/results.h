// A tuning's result as tables.
#pragma once

#include "base/page.h"
#include "tune/tune.h"

namespace accelkit::tune {

// Every configuration that was tried, the best of each case first.
Document all_results(const Spec& spec, const Result& result);

// A row for each case.
Document best_results(const Spec& spec, const Result& result);

// The same for people, with what failed.
Document summary(const Spec& spec, const Result& result);

// Both of those, with the search drawn between them.
Page result_page(const Spec& spec, const Result& result);

}  // namespace accelkit::tune
