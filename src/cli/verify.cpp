#include "base/error.h"
#include "cli/commands.h"

namespace accelkit {

int verify_command(const Arguments& /*arguments*/) {
  throw Error("verify is not written yet");
}

}  // namespace accelkit
