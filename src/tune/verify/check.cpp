#include "tune/verify/check.h"

#include "base/error.h"

namespace accelkit::tune {

std::vector<std::string> check_keys() {
  return {"output", "golden", "dtype"};
}

Verdict check(const CheckSettings& /*settings*/) {
  throw Error("verification is not written yet");
}

}  // namespace accelkit::tune
