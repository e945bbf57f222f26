#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

struct gzFile_s;  // NOLINT(readability-identifier-naming)

namespace accelkit {

// Reads a plain or gzipped file from its start. Every failure is an Error that names it.
class TextFile {
 public:
  explicit TextFile(std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }

  // Returns how many bytes were read: fewer than asked only at the end.
  size_t read(std::span<char> buffer);

  // Whether the end that read() met lies inside a gzip stream.
  [[nodiscard]] bool is_cut_short() const { return is_cut_short_; }

 private:
  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  uint64_t bytes_read_ = 0;
  bool is_cut_short_ = false;
};

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

}  // namespace accelkit
