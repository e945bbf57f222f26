#include "base/error.h"
#include "cli/commands.h"

namespace accelkit {

int accelprof_drop_in(const Arguments& /*arguments*/) {
  throw Error("accelprof is not written yet");
}

}  // namespace accelkit
