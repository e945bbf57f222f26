#pragma once

#include "base/process.h"
#include "profile/collectors.h"

namespace accelkit {

// Runs the program with `variables` added to the environment, and waits for it. It gets our
// standard streams, and once each signal that is sent to us. It dies if we are killed.
ExitStatus supervise(const Command& command, const Variables& variables);

// Ends this process as the program ended: with its status, or by its signal.
[[noreturn]] void exit_like(ExitStatus status);

}  // namespace accelkit
