#pragma once

#include <string>

#include "base/file.h"

namespace accelkit {

// A new capture, which no other `profile` may take or replace while this object lives.
class CaptureFolder {
 public:
  // Takes a path that does not exist or is an empty folder. With `replace`, also a capture that is
  // not being written: only the capture's own files are deleted. Throws Error otherwise.
  static CaptureFolder create(const std::string& path, bool replace);

  // The first free one of PROGRAM-1.accelkit, PROGRAM-2.accelkit... in the current folder.
  static CaptureFolder create_numbered(const std::string& program);

  // Deletes the capture, for a program that never started.
  void discard();

  [[nodiscard]] const std::string& path() const { return path_; }
  // Absolute, since the program may change directory.
  [[nodiscard]] const std::string& rank_folder() const { return rank_folder_; }

 private:
  explicit CaptureFolder(std::string path);

  std::string path_;
  std::string rank_folder_;
  Descriptor manifest_;
};

}  // namespace accelkit
