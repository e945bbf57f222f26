#pragma once

#include <fmt/core.h>

#include <filesystem>

#include "base/file.h"
#include "render/output.h"

namespace accelkit::accelprof {

// What is printed is in the file only after finish().
class ResultFile {
 public:
  enum class Mode { replace, append };

  explicit ResultFile(std::filesystem::path path, Mode mode = Mode::replace);

  template <class... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
    output_.write(fmt::format(format, std::forward<Args>(args)...));
  }

  // Returns its path.
  std::filesystem::path finish();

  [[nodiscard]] int descriptor() const { return descriptor_.get(); }

 private:
  std::filesystem::path path_;
  Descriptor descriptor_;
  Output output_;
};

// "512 bytes", "16.00 KB", in powers of 1024; and "49.15 K", in powers of 1000.
std::string size_text(int64_t bytes);
std::string count_text(int64_t count);

// "16384 (16.00 KB)".
std::string exact_size_text(int64_t bytes);

}  // namespace accelkit::accelprof
