// Allocations that are not used, or hardly, or never released. One that holds tensors is an
// allocator's pool, which is meant to have room to spare and to be kept.
#include <fmt/core.h>

#include "base/units.h"
#include "reports/memory/observed.h"
#include "reports/memory/uses.h"

namespace accelkit {
namespace {

std::vector<Finding> find_unused(const Rank& rank) {
  const MemoryUse* memory = accesses_of(rank.trace);
  if (memory == nullptr) return {};
  const Uses uses(*memory);
  std::vector<Finding> findings;
  int64_t undecided = 0;
  for (RegionIndex i = 0; i < memory->allocations.size(); ++i) {
    const Region& allocation = memory->allocations[i];
    if (allocation.residence != Residence::device || allocation.holds_tensors) continue;
    if (!uses.are_all_known(i)) {
      ++undecided;
    } else if (uses.of(i).empty()) {
      findings.push_back({allocation.bytes, allocation_place(*memory, i),
                          "No kernel, copy, fill or map touches it.", "Do not allocate it."});
    }
  }
  if (undecided > 0) {
    rank.warn(
        fmt::format("Some use of {} was not observed, or may not have been, so findings on wasted "
                    "memory leave that out.",
                    counted(undecided, "allocation", "allocations")));
  }
  return worth_telling(std::move(findings));
}

// Being uploaded or filled is no use in itself.
int64_t used_bytes(std::span<const Use> uses, const Region& allocation) {
  ByteMap<bool> used;
  for (const Use& use : uses) {
    for (const Interval bytes : use.reads) used.put(bytes, true);
    if (use.launch == nullptr) continue;
    for (const Interval bytes : use.writes) used.put(bytes, true);
  }
  int64_t sum = 0;
  for (const auto& entry : used.take({0, allocation.bytes})) sum += entry.bytes.length();
  return sum;
}

std::vector<Finding> find_mostly_untouched(const Rank& rank) {
  const MemoryUse* memory = accesses_of(rank.trace);
  if (memory == nullptr) return {};
  const Uses uses(*memory);
  std::vector<Finding> findings;
  for (RegionIndex i = 0; i < memory->allocations.size(); ++i) {
    const Region& allocation = memory->allocations[i];
    if (allocation.holds_tensors || !uses.are_all_known(i)) continue;
    const std::vector<Use> own = uses.of(i);
    const int64_t used = used_bytes(own, allocation);
    if (own.empty() || 2 * used >= allocation.bytes) continue;
    Finding finding{allocation.bytes - used, allocation_place(*memory, i),
                    "It is uploaded or filled, but no kernel touches it and nothing reads it.",
                    "Do not allocate it."};
    if (used > 0) {
      finding.evidence = fmt::format("Kernels touch, or copies read, at most {} of its {}.",
                                     size_text(used), size_text(allocation.bytes));
      finding.advice = "Allocate only the part that is used; `-r hot_analysis` shows which.";
    }
    findings.push_back(std::move(finding));
  }
  return worth_telling(std::move(findings));
}

std::vector<Finding> find_leaks(const Rank& rank) {
  const MemoryUse* memory = accesses_of(rank.trace);
  if (memory == nullptr) return {};
  std::vector<Finding> findings;
  for (RegionIndex i = 0; i < memory->allocations.size(); ++i) {
    const Region& allocation = memory->allocations[i];
    const bool is_the_programs = allocation.residence <= Residence::shared;
    if (is_the_programs && !allocation.holds_tensors && !allocation.is_released() &&
        memory->is_whole[allocation.process]) {
      findings.push_back({allocation.bytes, allocation_place(*memory, i),
                          "It is still allocated when the program exits.",
                          "Release it after its last use."});
    }
  }
  return worth_telling(std::move(findings));
}

}  // namespace

const Rule unused_allocation_rule{.name = "unused-allocation",
                                  .unit = CostUnit::bytes,
                                  .add_needs = Uses::add_needs,
                                  .check_rank = find_unused};

const Rule mostly_untouched_rule{.name = "mostly-untouched",
                                 .unit = CostUnit::bytes,
                                 .add_needs = Uses::add_needs,
                                 .check_rank = find_mostly_untouched};

const Rule leak_rule{.name = "leak",
                     .unit = CostUnit::bytes,
                     .add_needs = Uses::add_needs,
                     .check_rank = find_leaks};

}  // namespace accelkit
