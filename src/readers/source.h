#pragma once

#include <string>

namespace accelkit {

// What readers see of a path when they decide whether it is theirs.
struct Source {
  std::string path;
  bool is_folder = false;
  std::string head;  // the first bytes of a file
  std::string text;  // more of them, unpacked if the file is gzipped
};

// Throws Error if the path is neither a folder nor a file that can be read.
Source look_at_source(const std::string& path);

}  // namespace accelkit
