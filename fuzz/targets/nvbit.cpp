// The lines that NVBit's mem_trace prints.
#include "collectors/nvbit/lines.h"
#include "harness.h"

namespace accelkit {

bool fuzz(std::string_view input) {
  const std::string line(input);
  if (const auto launch = nvbit::parse_launch(line.c_str()))
    require(line.find(launch->kernel) != std::string::npos);
  if (const auto request = nvbit::parse_request(line.c_str()))
    require(request->reach != nvbit::Reach::global || request->bytes > 0);
  return true;
}

}  // namespace accelkit
