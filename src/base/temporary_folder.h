#pragma once

#include <string>

namespace accelkit {

// TMPDIR, or else /tmp, as an absolute path.
std::string temporary_place();

// A new folder that only this user can read, removed with all that it holds.
class TemporaryFolder {
 public:
  // Throws Error.
  explicit TemporaryFolder(const std::string& parent);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace accelkit
