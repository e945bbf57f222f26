#include "readers/text/text_file.h"

#include <zlib.h>

#include "base/error.h"

namespace accelkit {
namespace {

// Real traces shrink 10 to 40 times. A small file may shrink more, and does no harm.
constexpr uint64_t most_expansion = 250;
constexpr uint64_t harmless_bytes = 256 << 20;

}  // namespace

TextFile::TextFile(std::string path)
    : path_(std::move(path)), file_(gzopen(path_.c_str(), "rbe"), gzclose) {
  if (!file_) throw Error("{}: {}", path_, errno_text());
  gzbuffer(file_.get(), 32 << 10);
}

size_t TextFile::read(std::span<char> buffer) {
  const int count = gzread(file_.get(), buffer.data(), buffer.size());
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) throw Error("{}: {}", path_, errno_text());
  if (count < 0) throw Error("{}: the compressed data is damaged; copy the file again", path_);
  is_cut_short_ |= status == Z_BUF_ERROR;
  bytes_read_ += count;
  if (bytes_read_ > harmless_bytes &&
      bytes_read_ / most_expansion > static_cast<uint64_t>(gzoffset(file_.get()))) {
    throw Error(
        "{}: the file expands more than {} times, as no trace does; if it is one, gunzip it", path_,
        most_expansion);
  }
  return count;
}

}  // namespace accelkit
