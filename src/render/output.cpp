#include "render/output.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>

namespace accelkit {

void Output::write(std::string_view text) {
  buffer_ += text;
  if (buffer_.size() >= 1 << 16) flush();
}

void Output::flush() {
  for (std::string_view rest = buffer_; !rest.empty();) {
    const ssize_t count = ::write(descriptor_, rest.data(), rest.size());
    if (count >= 0) {
      rest.remove_prefix(count);
    } else if (errno == EPIPE) {
      throw ClosedPipe("{} was closed", name_);
    } else if (errno != EINTR) {
      throw Error("cannot write {}: {}", name_, errno_text());
    }
  }
  buffer_.clear();
}

size_t Output::terminal_width() const {
  winsize size{};
  return ioctl(descriptor_, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

void print(std::string_view text) {
  Output output(STDOUT_FILENO, "standard output");
  output.write(text);
  output.flush();
}

}  // namespace accelkit
