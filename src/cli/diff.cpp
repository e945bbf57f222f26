#include "base/error.h"
#include "cli/commands.h"

namespace accelkit {

int diff_command(const Arguments& /*arguments*/) {
  throw Error("diff is not written yet");
}

}  // namespace accelkit
