#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>

namespace accelkit {

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

struct Pipe {
  Descriptor read_end;
  Descriptor write_end;
};

// Both ends close on exec.
Pipe make_pipe();

// A regular file open for reading. Every failure is an Error that names it.
class InputFile {
 public:
  explicit InputFile(std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] uint64_t size() const;

  // Returns how many bytes were read: fewer than asked only at the end of the file.
  [[nodiscard]] size_t read(uint64_t offset, std::span<char> buffer) const;
  [[nodiscard]] std::string head(size_t bytes) const;

 private:
  std::string path_;
  Descriptor descriptor_;
};

// What to do about a file that already has the name, or that takes it while ours is written.
enum class IfExists { replace, fail };

// A file that appears whole or not at all. It is written as a hidden draft in the same folder, and
// gets its name in commit(). An exception or a signal removes the draft, and after SIGKILL the next
// process that writes in that folder does. Only one PendingFile may exist at a time.
//
// Like the shell's `>`, it writes through a symbolic link, and a file that it replaces keeps its
// permissions. Every failure is an Error that names the file.
class PendingFile {
 public:
  explicit PendingFile(std::string path, IfExists if_exists = IfExists::replace);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  [[nodiscard]] const std::string& temporary_path() const { return temporary_path_; }
  [[nodiscard]] int descriptor() const { return descriptor_.get(); }
  void commit();

 private:
  std::string path_;
  std::string target_;  // the path after following symbolic links
  std::string temporary_path_;
  IfExists if_exists_;
  Descriptor descriptor_;
};

}  // namespace accelkit
