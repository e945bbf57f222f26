#pragma once

#include <list>

#include "tune/kernel/device.h"

namespace accelkit::tune::kernel {

// Compiles each source once among all the workers that share a folder.
class Builds {
 public:
  Builds(Device& device, std::string folder) : device_(device), folder_(std::move(folder)) {}

  // Leaves the binary, or the compiler's error, in the folder. Returns whether there is a binary.
  bool build(const Source& source);

  // Returns the kernel, which lasts until several others have been loaded. Throws Error.
  Function& load(const Source& source);

 private:
  struct Build {
    Binary binary;
    std::string error = {};
  };

  [[nodiscard]] std::string path_of(const Source& source) const;
  Build find_or_compile(const Source& source);

  Device& device_;
  std::string folder_;
  // These are the latest first, by their sources' identities. Finalists and the default come again.
  std::list<std::pair<std::string, std::unique_ptr<Function>>> loaded_;
};

}  // namespace accelkit::tune::kernel
