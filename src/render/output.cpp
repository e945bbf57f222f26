#include "render/output.h"

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/status_line.h"

namespace accelkit {

void Output::write(std::string_view text) {
  buffer_ += text;
  if (buffer_.size() >= 1 << 16) flush();
}

void Output::flush() {
  // What goes to anything but a file may reach the screen, if only through a pager.
  struct stat status{};
  if (fstat(descriptor_, &status) == 0 && !S_ISREG(status.st_mode)) allow_stages(false);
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

bool Output::is_terminal() const {
  return isatty(descriptor_) != 0;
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
