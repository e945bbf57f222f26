#include "base/temporary_folder.h"

#include <cstdlib>
#include <filesystem>

#include "base/error.h"

namespace accelkit {

TemporaryFolder::TemporaryFolder(const std::string& parent) : path_(parent + "/accelkit-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr)
    throw Error("cannot make a folder in {}: {}", parent, errno_text());
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace accelkit
