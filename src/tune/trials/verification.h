// Applies a spec's [verify] tables to what a run has left in its folder.
#pragma once

#include "tune/trials/workplace.h"

namespace accelkit::tune {

struct Verified {
  Trial trial;  // It is ok, or has a wrong result.
  bool has_failed_a_command = false;
  bool is_output_cut_short = false;  // Whether the output ends as a full disk would leave it.
};

// Fills in the placeholders of a verification's settings, and makes its paths ready to open.
CheckSettings filled_settings(const Spec& spec, const Verification& verification,
                              const Bindings& bindings);

// Runs the verifications that have a command or a file in {dir}. One that uses {rank} or {device}
// is made for each rank.
Verified verify_files(const Workplace& workplace, const Bindings& bindings, int ranks);

}  // namespace accelkit::tune
