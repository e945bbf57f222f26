#pragma once

#include <fmt/core.h>

#include <filesystem>

#include "base/file.h"
#include "base/interruption.h"
#include "render/output.h"

namespace accelkit::accelprof {

// What is printed is in the file only after finish(). A file that replaces another is removed
// unless it gets that far, and printing to it throws once a PostponedInterrupt has a signal.
class ResultFile {
 public:
  enum class Mode { replace, append };

  explicit ResultFile(std::filesystem::path path, Mode mode = Mode::replace);
  ResultFile(const ResultFile&) = delete;
  ResultFile& operator=(const ResultFile&) = delete;
  ~ResultFile();

  template <class... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
    if (is_draft_) throw_if_interrupted();
    output_.write(fmt::format(format, std::forward<Args>(args)...));
  }

  // Flushes and keeps the file, and returns its path.
  std::filesystem::path finish();

  [[nodiscard]] int descriptor() const { return descriptor_.get(); }

 private:
  std::filesystem::path path_;
  Descriptor descriptor_;
  Output output_;
  bool is_draft_;
};

// A new folder, which is removed with all that it holds unless it is finished.
class ResultFolder {
 public:
  explicit ResultFolder(std::filesystem::path path);
  ResultFolder(const ResultFolder&) = delete;
  ResultFolder& operator=(const ResultFolder&) = delete;
  ~ResultFolder();

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

  // Keeps the folder, and returns its path.
  std::filesystem::path finish();

 private:
  std::filesystem::path path_;
  bool is_draft_;
};

// Sizes use powers of 1024, as in "512 bytes" and "16.00 KB". Counts use powers of 1000, as in
// "49.15 K".
std::string size_text(int64_t bytes);
std::string count_text(int64_t count);

// Returns a text such as "16384 (16.00 KB)".
std::string exact_size_text(int64_t bytes);

}  // namespace accelkit::accelprof
