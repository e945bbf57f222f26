// The two kinds of line that mem_trace prints, after their "MEMTRACE: ".
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "capture/access_format.h"

namespace accelkit::nvbit {

struct LaunchLine {
  uint64_t context = 0;
  uint64_t launch = 0;
  std::string_view kernel;
  uint32_t grid[2]{};
};

enum class Reach { elsewhere, global, unseen };

// One instruction of one warp.
struct RequestLine {
  uint64_t context = 0;
  uint64_t launch = 0;
  uint32_t block[3]{};
  uint32_t warp = 0;  // its slot in the multiprocessor
  Reach reach = Reach::elsewhere;
  capture::AccessKind kind = capture::AccessKind::load;
  uint32_t bytes = 0;
  uint64_t addresses[capture::warp_threads]{};  // 0 for a lane that makes no global access
};

std::optional<LaunchLine> parse_launch(const char* line);
std::optional<RequestLine> parse_request(const char* line);

}  // namespace accelkit::nvbit
