#pragma once

#include <array>
#include <map>
#include <unordered_map>

#include "capture/access_format.h"
#include "collectors/oclgrind/buffers.h"

namespace accelkit::simulator {

// Counts the accesses of the work-groups that one of Oclgrind's threads runs in one launch.
//
// Oclgrind runs each work-item alone up to a barrier, where a GPU runs a warp's 32 in step. So a
// warp's addresses are kept until it is through, and the nth time that each of its work-items ran
// an instruction is taken as one request.
class Counter {
 public:
  struct SiteKey {
    const llvm::Instruction* instruction;
    uint64_t base;  // of the buffer; 0 outside all
    uint32_t bytes;
    capture::AccessKind kind;

    bool operator==(const SiteKey&) const = default;
  };
  struct Blocks {
    int shift = 0;
    std::vector<capture::BlockCounts> counts;
  };
  struct Site {
    capture::AccessCounts counts{};
    Blocks* blocks = nullptr;  // its buffer's

    std::vector<uint64_t> warp_offsets;  // lane after lane
    std::array<uint32_t, capture::warp_threads> runs_by_lane{};
  };
  struct HashKey {
    size_t operator()(const SiteKey& key) const {
      return reinterpret_cast<uintptr_t>(key.instruction) + key.base;
    }
  };

  // The next accesses are those of this work-item, by its place in its group.
  void move_to(uint64_t work_item);
  void count(const llvm::Instruction* instruction, const Buffers::Place& place, uint32_t bytes,
             capture::AccessKind kind);
  // Call it at a barrier and at the group's end.
  void end_warp();

  std::unordered_map<SiteKey, Site, HashKey> sites;
  std::map<uint64_t, Blocks> blocks_by_base;

 private:
  using Entry = std::pair<const SiteKey, Site>;
  Entry& entry_for(const SiteKey& key, uint64_t buffer_bytes);

  std::array<Entry*, 256> recent_{};  // by the instruction's address; quicker than `sites`
  uint64_t work_item_ = 0;
  size_t kept_offsets_ = 0;
  std::vector<Entry*> warp_sites_;
};

}  // namespace accelkit::simulator
