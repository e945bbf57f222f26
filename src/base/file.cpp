#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/error.h"

namespace accelkit {

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error("cannot make a pipe: {}", errno_text());
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

// Without O_NONBLOCK, opening a FIFO would wait for a writer.
InputFile::InputFile(std::string path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status{};
  if (!descriptor_ || fstat(descriptor_.get(), &status) != 0) {
    throw Error("{}: {}", path_, errno_text());
  }
  if (!S_ISREG(status.st_mode)) {
    throw Error("{}: not a regular file; save the data to a file and name that", path_);
  }
}

uint64_t InputFile::size() const {
  return lseek(descriptor_.get(), 0, SEEK_END);
}

size_t InputFile::read(uint64_t offset, std::span<char> buffer) const {
  size_t done = 0;
  while (done < buffer.size()) {
    const ssize_t count = pread(descriptor_.get(), buffer.data() + done, buffer.size() - done,
                                static_cast<off_t>(offset + done));
    if (count == 0) break;
    if (count > 0) done += count;
    if (count < 0 && errno != EINTR) throw Error("{}: {}", path_, errno_text());
  }
  return done;
}

std::string InputFile::head(size_t bytes) const {
  std::string text(bytes, '\0');
  text.resize(read(0, text));
  return text;
}

}  // namespace accelkit
