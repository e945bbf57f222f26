#include "base/error.h"
#include "cli/commands.h"

namespace accelkit {

int dynamic_tiling_drop_in(const Arguments& /*arguments*/) {
  throw Error("dynamic_tiling is not written yet");
}

}  // namespace accelkit
