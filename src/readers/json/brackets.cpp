#include "readers/json/brackets.h"

#include <bit>
#include <cstring>

namespace accelkit::json {
namespace {

// The compiler maps this to SSE2, NEON or plain code.
using Bytes = char __attribute__((vector_size(16)));

// One bit for each byte of a comparison's result.
template <class Matches>
uint64_t bits_of(Matches matches) {
#ifdef __SSE2__
  return __builtin_ia32_pmovmskb128(std::bit_cast<Bytes>(matches));
#else
  static_assert(std::endian::native == std::endian::little);
  struct Halves {
    uint64_t low, high;
  };
  // The product gathers the top bit of each byte into the top byte.
  const auto gather = [](uint64_t half) {
    return (half & 0x8080808080808080) * 0x2040810204081 >> 56;
  };
  const auto [low, high] = std::bit_cast<Halves>(matches);
  return gather(low) | gather(high) << 8;
#endif
}

}  // namespace

BracketFinder::Brackets BracketFinder::next(const char* block) {
  uint64_t quotes = 0;
  uint64_t backslashes = 0;
  Brackets brackets{};
#pragma GCC unroll 4
  for (size_t at = 0; at < block_bytes; at += sizeof(Bytes)) {
    Bytes bytes;
    std::memcpy(&bytes, block + at, sizeof bytes);
    const Bytes folded = bytes | 0x20;  // turns brackets into braces
    quotes |= bits_of(bytes == '"') << at;
    backslashes |= bits_of(bytes == '\\') << at;
    brackets.opening |= bits_of(folded == '{') << at;
    brackets.closing |= bits_of(folded == '}') << at;
  }

  uint64_t escaped = escaped_;
  escaped_ = 0;
  for (backslashes &= ~escaped; backslashes != 0;) {
    const uint64_t first = backslashes & -backslashes;
    escaped |= first << 1;
    escaped_ = first >> 63;
    backslashes &= ~(first | first << 1);
  }

  // A byte is inside a string if an odd number of quotes come before it.
  uint64_t inside = quotes & ~escaped;
#pragma GCC unroll 6
  for (int shift = 1; shift < 64; shift *= 2) inside ^= inside << shift;
  inside ^= in_string_;
  in_string_ = -(inside >> 63);
  return {brackets.opening & ~inside, brackets.closing & ~inside};
}

}  // namespace accelkit::json
