// Changing a shell's environment so that the change can be taken back.
#pragma once

#include <functional>

#include "base/environment.h"

namespace accelkit::place {

// Takes back what an earlier script did, then sets what `choose` returns, in this process. Returns
// the bash or zsh commands that do the same.
std::string shell_script(const std::function<Variables()>& choose);

}  // namespace accelkit::place
