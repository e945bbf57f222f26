#include "base/message.h"

#include <cstdio>

#include "base/text.h"

namespace accelkit {

void tell(std::string_view message) {
  fputs(("accelkit: " + printable(message) + '\n').c_str(), stderr);
}

}  // namespace accelkit
