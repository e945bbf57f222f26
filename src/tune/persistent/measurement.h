#pragma once

#include "tune/persistent/outputs.h"
#include "tune/persistent/program.h"
#include "tune/trials/runner.h"

namespace accelkit::tune {

// Takes a running program through one trial: it has the configuration built, called and timed, and
// verifies the outputs of the first call and of the last. The program may be lost afterwards.
Trial measure_in(Program& program, const Spec& spec, const Bindings& bindings,
                 const Repetition& repetition, OutputChecker& checker, bool is_default);

}  // namespace accelkit::tune
