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
// warp's addresses are kept until it is through, and all that one instruction accessed in
// one iteration is a request. That also joins the elements that a built-in accesses one by one.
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
  struct Run {
    uint64_t iteration;
    uint64_t offset;
  };
  struct Site {
    capture::AccessCounts counts{};
    Blocks* blocks = nullptr;  // its buffer's
    bool has_sectors = false;

    std::vector<Run> warp_runs;  // work-item after work-item
    uint64_t first_work_item = 0;
    size_t first_work_items_runs = 0;
  };
  struct HashKey {
    size_t operator()(const SiteKey& key) const {
      return reinterpret_cast<uintptr_t>(key.instruction) + key.base;
    }
  };

  // The next accesses are those of this work-item, by its place in its group.
  void move_to(uint64_t work_item);
  void count(const llvm::Instruction* instruction, uint64_t iteration, const Buffers::Place& place,
             uint32_t bytes, capture::AccessKind kind);
  // Call it at a barrier and at the group's end.
  void end_warp();

  std::unordered_map<SiteKey, Site, HashKey> sites;
  std::map<uint64_t, Blocks> blocks_by_base;

 private:
  using Entry = std::pair<const SiteKey, Site>;
  Entry& entry_for(const SiteKey& key, uint64_t buffer_bytes);

  std::array<Entry*, 256> recent_{};  // by the instruction's address; quicker than `sites`
  uint64_t work_item_ = 0;
  size_t kept_runs_ = 0;
  std::vector<uint64_t> request_;  // kept for its memory
  std::vector<Entry*> warp_sites_;
};

}  // namespace accelkit::simulator
