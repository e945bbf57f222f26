#include "base/temporary_folder.h"

#include <cstdlib>
#include <filesystem>

#include "base/environment.h"
#include "base/error.h"

namespace accelkit {

std::string temporary_place() {
  const std::string folder = variable("TMPDIR").value_or("");
  return std::filesystem::absolute(folder.empty() ? "/tmp" : folder);
}

TemporaryFolder::TemporaryFolder(const std::string& parent) : path_(parent + "/accelkit-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr)
    throw Error("cannot make a folder in {}: {}", parent, errno_text());
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace accelkit
