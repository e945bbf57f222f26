// The device's counting, against a reference that looks at one byte at a time.
#include "warp.h"
// After it.
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <map>
#include <set>
#include <span>
#include <thread>

#include "collectors/sanitizer/counting.h"

namespace accelkit::sanitizer {
namespace {

using capture::AccessKind;

constexpr uint64_t base = 0x7f00'0000'0000;
constexpr uint64_t space = 4096;

using Numbers = std::array<uint64_t, 6>;  // as in AccessCounts
using Counts = std::map<Key, Numbers>;
using Traced = std::tuple<uint32_t, uint32_t, uint64_t, uint32_t, AccessKind>;

struct Step {
  uint32_t grid;
  uint32_t warp;
  std::map<uint32_t, Access> by_lane;
};

class Device {
 public:
  explicit Device(uint32_t room, size_t trace_room = 0)
      : slots_(2 * room), entries_(room), trace_(trace_room) {}

  std::vector<Buffer> allocations;
  std::vector<Buffer> tensors;
  Totals totals{};

  void run(const Step& step, void (*count)(const Tally*, const Access&) = count_access) {
    const Tally tally{
        .submission = 7,
        .is_graph = true,
        .keeps_instructions_apart = true,
        .allocations = {allocations.data(), static_cast<uint32_t>(allocations.size())},
        .tensors = {tensors.data(), static_cast<uint32_t>(tensors.size())},
        .totals = &totals,
        .slots = slots_.data(),
        .entries = entries_.data(),
        .entry_room = static_cast<uint32_t>(entries_.size()),
        .trace = trace_.data(),
        .trace_room = trace_.size()};
    uint32_t lanes = 0;
    for (const auto& [lane, access] : step.by_lane) lanes |= 1U << lane;
    run_warp(step.grid, step.warp, lanes, [&] { count(&tally, step.by_lane.at(own_lane())); });
  }

  std::span<Entry> entries() {
    return {entries_.data(), std::min(totals.entries, entries_.size())};
  }

  Counts counts() {
    Counts counts;
    for (const Entry& entry : entries())
      EXPECT_TRUE(counts.emplace(entry.key, std::bit_cast<Numbers>(entry.counts)).second);
    return counts;
  }

  [[nodiscard]] std::multiset<Traced> traced() const {
    std::multiset<Traced> all;
    for (const auto& [origin, a] :
         std::span(trace_).first(std::min(totals.trace_items, trace_.size())))
      all.insert({a.warp, a.lane, a.address, a.bytes, a.kind});
    return all;
  }

 private:
  std::vector<uint32_t> slots_;
  std::vector<Entry> entries_;
  std::vector<TraceItem> trace_;
};

Buffer holder(const std::vector<Buffer>& buffers, uint64_t address) {
  for (const Buffer& buffer : buffers) {
    if (buffer.begin <= address && address < buffer.end) return buffer;
  }
  return {};
}

void add_naively(const Device& device, const Step& step, Counts& counts) {
  std::map<std::pair<Key, uint32_t>, std::set<uint64_t>> bytes_by_request;
  for (const auto& [lane, access] : step.by_lane) {
    if (access.bytes == 0) continue;
    const Buffer allocation = holder(device.allocations, access.address);
    const uint64_t tensor = holder(device.tensors, access.address).begin;
    const Key site{{7, step.grid}, allocation.begin, 0, tensor, access.instruction};
    const int kind = static_cast<int>(access.kind) - 1;
    std::set<uint64_t> blocks;
    for (uint64_t byte = access.address; byte < access.address + access.bytes; ++byte) {
      bytes_by_request[{site, access.bytes}].insert(byte);
      if (byte < allocation.end) blocks.insert((byte - allocation.begin) >> allocation.block_shift);
    }
    ++counts[site][kind];
    counts[site][3] += access.bytes;
    for (const uint64_t block : blocks)
      ++counts[{site.origin, allocation.begin, allocation.block_shift, 0, block}][kind];
  }
  for (const auto& [request, bytes] : bytes_by_request) {
    std::set<uint64_t> sectors;
    for (const uint64_t byte : bytes) sectors.insert(byte / 32);
    counts[request.first][4] += (bytes.size() + 31) / 32;
    counts[request.first][5] += sectors.size();
  }
}

uint32_t below(uint32_t limit) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0U, limit));
}

// Of any size and alignment; some touch, and some have gaps between them.
std::vector<Buffer> some_buffers() {
  std::vector<Buffer> buffers;
  for (uint64_t begin = base + below(200); begin < base + space && below(12) > 0;) {
    buffers.push_back({begin, begin + 1 + below(900), 7 + below(2)});
    begin = buffers.back().end + below(2) * below(200);
  }
  return buffers;
}

// Threads may be at two instructions, and at one of them copy fewer bytes or none.
Step some_step() {
  Step step{below(2), below(1000)};
  const uint32_t bytes = 1U << below(6);
  const uint64_t first = below(space);
  const uint64_t stride = below(2) == 0 ? bytes : below(200);
  const bool is_ragged = below(3) == 0;
  for (uint32_t lane = 0; lane < 32; ++lane) {
    if (is_ragged && below(4) == 0) continue;
    const uint32_t instruction = 3 * (is_ragged ? below(2) : 0) + bytes % 3;
    const uint64_t offset = (is_ragged ? below(space) : first + lane * stride) % space;
    step.by_lane[lane] = {instruction, base + offset / bytes * bytes,
                          is_ragged && below(4) == 0 ? bytes / 2 : bytes,
                          static_cast<AccessKind>(1 + instruction % 3)};
  }
  return step;
}

Step strided_loads(uint64_t first, uint64_t stride) {
  Step step{};
  for (uint32_t lane = 0; lane < 32; ++lane)
    step.by_lane[lane] = {1, first + lane * stride, 4, AccessKind::load};
  return step;
}

RC_GTEST_PROP(DeviceCounting, EqualsCountingEachByte, ()) {
  Device device(512, 128);
  device.allocations = some_buffers();
  device.tensors = some_buffers();
  Counts expected;
  std::multiset<Traced> accesses;
  for (uint32_t left = 1 + below(3); left > 0; --left) {
    const Step step = some_step();
    device.run(step);
    add_naively(device, step, expected);
    for (const auto& [lane, a] : step.by_lane) {
      if (a.bytes > 0) accesses.insert({step.warp, lane, a.address, a.bytes, a.kind});
    }
  }
  RC_ASSERT(device.counts() == expected);
  RC_ASSERT(device.traced() == accesses);
  RC_ASSERT(device.totals.lost_requests == 0U);
}

RC_GTEST_PROP(DeviceCounting, ABulkCopyIsOneAccessInEveryBlockThatItCovers, ()) {
  Device device(128);
  device.allocations = some_buffers();
  const Access copy{1, base + below(space / 16) * 16, below(100) * 16, AccessKind::store};
  device.run({0, 0, {{3, copy}, {4, copy}, {31, copy}}}, count_bulk_copy);
  Counts expected;
  add_naively(device, {0, 0, {{3, copy}}}, expected);
  RC_ASSERT(device.counts() == expected);
}

TEST(DeviceCounting, SectorsShowCoalescing) {
  for (const auto& [offset, stride, needed, fetched] : {std::array<uint64_t, 4>{0, 4, 4, 4},
                                                        {4, 4, 4, 5},
                                                        {0, 8, 4, 8},
                                                        {0, 128, 4, 32},
                                                        {0, 0, 1, 1}}) {
    Device device(4);
    device.run(strided_loads(base + offset, stride));
    EXPECT_EQ(device.counts().begin()->second, (Numbers{32, 0, 0, 128, needed, fetched}));
  }
}

TEST(DeviceCounting, CountersPass32Bits) {
  Device device(4);
  device.run(strided_loads(base, 4));
  constexpr uint64_t most = UINT32_MAX;
  device.entries()[0].counts = {most, 0, 0, most, most, most};
  device.run(strided_loads(base, 4));
  EXPECT_EQ(device.counts().begin()->second,
            (Numbers{most + 32, 0, 0, most + 128, most + 4, most + 4}));
}

TEST(DeviceCounting, AFullTableGoesOnCountingWhatItHolds) {
  Device device(8, 40);
  device.allocations = {{base, base + space, 7}};
  for (int round = 0; round < 2; ++round) device.run(strided_loads(base, 128));
  uint64_t block_loads = 0;
  for (const auto& [key, numbers] : device.counts())
    block_loads += key.block_shift > 0 ? numbers[0] : 0;
  EXPECT_EQ(block_loads, 2 * 7);
  EXPECT_EQ(device.totals.lost_requests, 2 * 25);
  EXPECT_EQ(device.totals.trace_items, 64);
  EXPECT_EQ(device.traced().size(), 40);
}

TEST(DeviceCounting, WarpsThatRaceLoseNothing) {
  Device device(2048);
  for (uint64_t index = 0; index < 1024; ++index)
    device.allocations.push_back({base + 256 * index, base + 256 * index + 200, 7});
  std::vector<Step> steps;
  Counts expected;
  for (uint64_t first = 0; first < 1024; first += 32) {
    steps.push_back(strided_loads(base + 256 * first, 256));
    for (int warp = 0; warp < 4; ++warp) add_naively(device, steps.back(), expected);
  }
  {
    std::array<std::jthread, 4> warps;
    for (std::jthread& warp : warps) {
      warp = std::jthread([&] {
        for (const Step& step : steps) device.run(step);
      });
    }
  }
  EXPECT_TRUE(device.counts() == expected);
  EXPECT_EQ(device.totals.lost_requests, 0);
}

}  // namespace
}  // namespace accelkit::sanitizer
