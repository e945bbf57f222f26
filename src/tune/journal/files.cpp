#include "tune/journal/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <filesystem>
#include <map>
#include <vector>

#include "base/error.h"

namespace accelkit::tune {
namespace {

constexpr uint64_t piece_bytes = 1 << 18;
constexpr uint64_t sampled_pieces = 256;
constexpr off_t reserved_log_bytes = 1 << 14;

// Computes the CRC of the pieces of the file that start at multiples of the stride.
uLong sum_of_pieces(const InputFile& file, uint64_t stride) {
  const uint64_t size = file.size();
  std::vector<char> buffer(std::min(size, piece_bytes));
  uLong sum = 0;
  for (uint64_t offset = 0; offset < size; offset += stride)
    sum = crc32_z(sum, reinterpret_cast<const Bytef*>(buffer.data()), file.read(offset, buffer));
  return sum;
}

}  // namespace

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

std::string read_text(const std::string& path, uint64_t most_megabytes) {
  const InputFile file(path);
  if (file.size() > most_megabytes << 20)
    throw Error("{}: larger than the limit of {} MB", path, most_megabytes);
  const std::string text = file.head(file.size());
  if (text.find('\0') != std::string::npos)
    throw Error("{}: not UTF-8 text; save it as that", path);
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

std::string tail_of(const std::string& path, size_t bytes) {
  if (!std::filesystem::exists(path)) return "";
  const InputFile file(path);
  std::string text(std::min<uint64_t>(bytes, file.size()), '\0');
  text.resize(file.read(file.size() - text.size(), text));
  return text;
}

// Children do not inherit a lockf() lock. On a file system without locks, tuning goes on unlocked.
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

// A large file's checksum starts with that of a sample, because older journals hold only that part.
std::string checksum_of_file(const std::string& path) {
  const InputFile file(path);
  const uint64_t stride = std::max(piece_bytes, file.size() / sampled_pieces);
  std::string sample = fmt::format("{}-{:08x}", file.size(), sum_of_pieces(file, stride));
  if (stride == piece_bytes) return sample;
  // `tune --runtime` asks many times for the same files.
  static std::map<std::string, uLong> whole_sums;
  const auto [whole, is_new] = whole_sums.try_emplace(path + stamp_of_file(path));
  if (is_new) whole->second = sum_of_pieces(file, piece_bytes);
  return fmt::format("{}-{:08x}", sample, whole->second);
}

std::string stamp_of_file(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return "";
  return fmt::format("{} {} {}.{}", status.st_ino, status.st_size, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec);
}

Descriptor open_log(const std::string& path, int flags) {
  Descriptor log(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | flags, 0666));
  // Where the file system cannot set room aside, the log does without.
  if (log) static_cast<void>(fallocate(log.get(), FALLOC_FL_KEEP_SIZE, 0, reserved_log_bytes));
  return log;
}

}  // namespace accelkit::tune
