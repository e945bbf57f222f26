#include "tune/files.h"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <filesystem>

#include "base/error.h"

namespace accelkit::tune {

void write_all(int descriptor, std::string_view text, const std::string& path) {
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written < 0) throw Error("{}: {}", path, errno_text());
    text.remove_prefix(written);
  }
}

void write_file(const std::string& path, std::string_view text) {
  PendingFile file(path);
  write_all(file.descriptor(), text, path);
  file.commit();
}

std::string tail_of(const std::string& path, size_t bytes) {
  if (!std::filesystem::exists(path)) return "";
  const InputFile file(path);
  std::string text(std::min<uint64_t>(bytes, file.size()), '\0');
  text.resize(file.read(file.size() - text.size(), text));
  return text;
}

// Children do not inherit this kind of lock. Where a file system has none, we go on without.
Descriptor lock_file(const std::string& path, bool wait) {
  Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!file) throw Error("{}: {}", path, errno_text());
  const bool is_taken =
      lockf(file.get(), wait ? F_LOCK : F_TLOCK, 0) < 0 && (errno == EACCES || errno == EAGAIN);
  return is_taken ? Descriptor() : std::move(file);
}

std::string checksum_of(const std::string& text) {
  const auto* bytes = reinterpret_cast<const Bytef*>(text.data());
  return fmt::format("{:08x}{:08x}", crc32_z(0, bytes, text.size()),
                     adler32_z(1, bytes, text.size()));
}

}  // namespace accelkit::tune
