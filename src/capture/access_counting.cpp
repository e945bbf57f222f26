#include "capture/access_counting.h"

#include <algorithm>
#include <cstring>

#include "capture/writer.h"

namespace accelkit::capture {
namespace {

template <class Item>
std::string_view as_text(std::span<const Item> items) {
  static_assert(std::has_unique_object_representations_v<Item>, "padding would be stored");
  return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
}

// Each step can be undone, so data that differ in one word never collide.
uint64_t mix(uint64_t digest, uint64_t word) {
  constexpr uint64_t odd = 0x9e37'79b9'7f4a'7c15;  // 2^64 over the golden ratio
  word *= odd;
  return (std::rotl(digest, 29) ^ word ^ word >> 32) * odd;
}

}  // namespace

void count_sectors(std::span<uint64_t> addresses, uint64_t bytes, AccessCounts& counts) {
  if (!std::ranges::is_sorted(addresses)) std::ranges::sort(addresses);
  uint64_t distinct_bytes = 0;
  uint64_t counted_to = 0;
  uint64_t fetched_to = 0;
  for (const uint64_t address : addresses) {
    const uint64_t end = address + bytes;
    const uint64_t end_sector = (end + sector_bytes - 1) / sector_bytes;
    distinct_bytes += end - std::max(address, counted_to);
    counts.sectors_fetched += end_sector - std::max(address / sector_bytes, fetched_to);
    counted_to = end;
    fetched_to = end_sector;
  }
  counts.sectors_needed += (distinct_bytes + sector_bytes - 1) / sector_bytes;
}

void write_blocks(const AccessBlocksRecord& record, std::span<const BlockCounts> blocks) {
  BlockRun runs[128];
  size_t count = 0;
  for (size_t first = 0, end = 0; first < blocks.size(); first = end) {
    while (end < blocks.size() && blocks[end] == blocks[first]) ++end;
    if (blocks[first] != BlockCounts{})
      runs[count++] = {static_cast<uint32_t>(first), static_cast<uint32_t>(end - first),
                       blocks[first]};
    if (count == std::size(runs) || (count > 0 && end == blocks.size())) {
      write(record, as_text<BlockRun>({runs, count}));
      count = 0;
    }
  }
}

void write_trace(AccessTraceRecord record, std::span<const TracedAccess> accesses) {
  constexpr size_t most = 2048;  // small beside a chunk, whose unused end is wasted
  while (!accesses.empty()) {
    const size_t count = std::min(accesses.size(), most);
    write(record, as_text(accesses.first(count)));
    record.first += count;
    accesses = accesses.subspan(count);
  }
}

uint64_t digest_of(const void* data, uint64_t bytes, uint64_t earlier) {
  const auto* next = static_cast<const char*>(data);
  uint64_t digest = mix(earlier, bytes);
  uint64_t word = 0;
  for (; bytes >= sizeof word; bytes -= sizeof word, next += sizeof word) {
    memcpy(&word, next, sizeof word);
    digest = mix(digest, word);
  }
  word = 0;
  if (bytes > 0) memcpy(&word, next, bytes);
  return std::max<uint64_t>(mix(digest, word), 1);
}

}  // namespace accelkit::capture
