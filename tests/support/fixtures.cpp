#include "fixtures.h"

namespace accelkit {

std::filesystem::path fixtures_folder() {
  return ACCELKIT_FIXTURES;
}

}  // namespace accelkit
