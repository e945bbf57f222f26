#include "base/error.h"
#include "cli/commands.h"

namespace accelkit {

int export_command(const Arguments& /*arguments*/) {
  throw Error("export is not written yet");
}

}  // namespace accelkit
