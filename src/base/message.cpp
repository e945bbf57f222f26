#include "base/message.h"

#include <cstdio>

#include "base/status_line.h"
#include "base/text.h"

namespace accelkit {

void tell(std::string_view message) {
  clear_status();
  fputs((std::string(message_mark) + printable(message) + '\n').c_str(), stderr);
}

}  // namespace accelkit
