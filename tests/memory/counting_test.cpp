#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <set>

#include "capture/access_counting.h"
#include "reports/memory/byte_map.h"
#include "reports/memory/heat.h"

namespace accelkit {
namespace {

RC_GTEST_PROP(Sectors, AreThoseOfTheDistinctBytes, ()) {
  auto addresses = *rc::gen::container<std::vector<uint64_t>>(rc::gen::inRange<uint64_t>(0, 500));
  const auto size = *rc::gen::inRange<uint64_t>(1, 70);
  std::set<uint64_t> bytes;
  std::set<uint64_t> sectors;
  for (const uint64_t address : addresses) {
    for (uint64_t byte = address; byte < address + size; ++byte) {
      bytes.insert(byte);
      sectors.insert(byte / 32);
    }
  }
  capture::AccessCounts counts{};
  capture::count_sectors(addresses, size, counts);
  RC_ASSERT(counts.sectors_needed == (bytes.size() + 31) / 32);
  RC_ASSERT(counts.sectors_fetched == sectors.size());
}

TEST(Digest, DiffersWithAnyTwoBitsAndWithTheLength) {
  std::array<unsigned char, 20> data{};
  std::set<uint64_t> digests;
  size_t made = 0;
  for (size_t length = 0; length <= data.size(); ++length, ++made)
    digests.insert(capture::digest_of(data.data(), length));
  for (size_t first = 0; first < 8 * data.size(); ++first) {
    for (size_t second = 0; second <= first; ++second, ++made) {
      data = {};
      data[first / 8] |= 1 << first % 8;
      data[second / 8] |= 1 << second % 8;
      digests.insert(capture::digest_of(data.data(), data.size()));
    }
  }
  EXPECT_EQ(digests.size(), made);
}

RC_GTEST_PROP(Blocks, SumAndReplaceAsInAnArray, ()) {
  constexpr uint32_t size = 40;
  std::array<int64_t, size> sums{};
  std::array<int64_t, size> latest{};
  Heat heat;
  ByteMap<int64_t> values;
  for (int64_t value = *rc::gen::inRange(0, 12); value > 0; --value) {
    const auto first = *rc::gen::inRange<uint32_t>(0, size);
    const auto end = *rc::gen::inRange<uint32_t>(first, size + 1);
    heat.add({.first = first, .blocks = end - first, .loads = value});
    values.put({first, end}, value);
    for (uint32_t i = first; i < end; ++i) {
      sums[i] += value;
      latest[i] = value;
    }
  }
  for (const Heat::Stretch& stretch : heat.stretches()) {
    for (int64_t i = 0; i < stretch.blocks; ++i) sums[stretch.first + i] -= stretch.accesses;
  }
  for (const auto& [bytes, value] : values.take({0, size})) {
    for (int64_t i = bytes.start; i < bytes.end; ++i) latest[i] -= value;
  }
  RC_ASSERT(std::ranges::count(sums, 0) == size);
  RC_ASSERT(std::ranges::count(latest, 0) == size);
}

}  // namespace
}  // namespace accelkit
