#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

namespace accelkit {

// Reads a file from its start, and unpacks it if gzip or zstd compressed it. Every failure is an
// Error that names the file.
class TextFile {
 public:
  class Stream;

  explicit TextFile(std::string path);
  TextFile(TextFile&& other) noexcept;
  TextFile& operator=(TextFile&& other) noexcept;
  ~TextFile();

  [[nodiscard]] const std::string& path() const { return path_; }

  // Returns how many bytes were read, which is fewer than asked only at the end.
  size_t read(std::span<char> buffer);

  // Passes over that many bytes. Returns false if the file ends first.
  bool skip(uint64_t bytes);

  // Whether the end that read() met lies inside a compressed stream.
  [[nodiscard]] bool is_cut_short() const;

 private:
  std::string path_;
  std::unique_ptr<Stream> stream_;
  uint64_t bytes_read_ = 0;
};

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

}  // namespace accelkit
