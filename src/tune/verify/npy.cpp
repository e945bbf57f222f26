#include "tune/verify/npy.h"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "base/error.h"
#include "base/numbers.h"
#include "base/text.h"

namespace accelkit::tune::verify {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr size_t max_header_bytes = 1 << 16;

[[noreturn]] void refuse_damaged(const InputFile& file) {
  throw Error("{}: its .npy header is damaged; save it again", file.path());
}

// The header is a Python dictionary without its spaces. This returns the text that follows a key.
std::string_view after_key(const InputFile& file, std::string_view header, std::string_view key) {
  const std::string quoted = fmt::format("'{}':", key);
  const size_t start = header.find(quoted);
  if (start == std::string_view::npos) refuse_damaged(file);
  return header.substr(start + quoted.size());
}

// Parses a NumPy type description such as '<f4' or '>c16'.
ElementType parse_type(const InputFile& file, std::string_view text) {
  const size_t end = text.find('\'', 1);
  if (text.starts_with('\'') && (end == 4 || end == 5) &&
      std::string_view("<>|=").find(text[1]) != std::string_view::npos) {
    const char kind = text[2];
    const size_t bytes = parse_count(text.substr(3, end - 3)).value_or(0);
    // NumPy has no bf16, so libraries that add it save two opaque bytes.
    if (kind == 'V' && bytes == 2) return bf16;
    std::optional<ElementType> type;
    if (kind == 'f') type = widened(fp16, bytes);
    if (kind == 'c') type = widened(complex_of(fp32), bytes);
    if (kind == 'i') type = widened({Kind::signed_integer, 1}, bytes);
    if (kind == 'u' || kind == 'b') type = widened({Kind::unsigned_integer, 1}, bytes);
    if (type) return *type;
  }
  throw Error("{}: its elements are {}; save numbers whose parts have at most 64 bits", file.path(),
              text.starts_with('[') ? "records" : text.substr(0, text.find(',')));
}

Shape parse_shape(const InputFile& file, std::string_view text) {
  const size_t end = text.find(')');
  if (!text.starts_with('(') || end == std::string_view::npos) refuse_damaged(file);
  Shape shape;
  for (const std::string& part : split(text.substr(1, end - 1), ',')) {
    if (part.empty()) continue;
    if (std::from_chars(part.data(), part.data() + part.size(), shape.emplace_back()).ec !=
        std::errc()) {
      refuse_damaged(file);
    }
  }
  return shape;
}

}  // namespace

std::optional<Storage> read_npy_header(const InputFile& file) {
  const std::string head = file.head(max_header_bytes);
  if (!head.starts_with(magic)) {
    if (!file.path().ends_with(".npy")) return std::nullopt;
    throw Error("{}: it has no .npy header; give raw elements another name", file.path());
  }
  if (head.size() < 12 || head[6] < 1 || head[6] > 3) refuse_damaged(file);
  const size_t start = head[6] == 1 ? 10 : 12;
  uint32_t length = 0;
  std::memcpy(&length, &head[8], start - 8);
  if (start + length > head.size()) refuse_damaged(file);
  std::string header = head.substr(start, length);
  std::erase(header, ' ');
  std::ranges::replace(header, '"', '\'');

  const std::string_view description = after_key(file, header, "descr");
  Storage storage{parse_type(file, description), start + length, 1,
                  parse_shape(file, after_key(file, header, "shape"))};
  storage.is_big_endian = description[1] == '>';
  const std::string_view order = after_key(file, header, "fortran_order");
  if (!order.starts_with("True") && !order.starts_with("False")) refuse_damaged(file);
  storage.is_column_major = order.starts_with("True") && storage.shape.size() > 1;
  uint64_t bytes = storage.type.bytes;
  for (const uint64_t extent : storage.shape) {
    if (__builtin_mul_overflow(bytes, extent, &bytes)) refuse_damaged(file);
  }
  storage.count = bytes / storage.type.bytes;
  if (const uint64_t stored = file.size() - storage.offset; stored != bytes) {
    throw Error("{}: it has {} bytes of elements, and its header says {}; save it again",
                file.path(), stored, bytes);
  }
  return storage;
}

}  // namespace accelkit::tune::verify
