#include "reports/memory/judging.h"

#include <fmt/core.h>

#include "base/statistics.h"
#include "reports/memory/observed.h"

namespace accelkit {
namespace {

constexpr int64_t least_bytes = 1024;  // below this are flags, counters and scalars
constexpr size_t most_findings = 5;

}  // namespace

std::string allocation_place(const MemoryUse& memory, RegionIndex allocation) {
  const bool is_range = memory.allocations[allocation].residence == Residence::address_range;
  return (is_range ? "memory from " : "allocation ") + allocation_label(memory, allocation);
}

std::vector<Finding> worth_telling(std::vector<Finding> findings) {
  std::ranges::stable_sort(findings, std::greater(), &Finding::cost);
  if (findings.size() > most_findings) {
    Finding& rest = findings[most_findings - 1];
    rest.evidence = fmt::format("{} smaller cases. The largest is {}: {}",
                                findings.size() - most_findings + 1, rest.where, rest.evidence);
    rest.where = "other allocations";
    for (const Finding& finding : std::span(findings).subspan(most_findings))
      accumulate(rest.cost, finding.cost);
    findings.resize(most_findings);
  }
  std::erase_if(findings, [](const Finding& finding) { return finding.cost < least_bytes; });
  return findings;
}

std::vector<Finding> judge_allocations(const Rank& rank, const Judge& judge) {
  const MemoryUse* memory = accesses_of(*rank.whole);
  if (memory == nullptr) return {};
  const Uses uses(*memory);
  std::vector<Finding> findings;
  for (RegionIndex i = 0; i < memory->allocations.size(); ++i)
    std::ranges::move(judge({*rank.whole, uses, i, memory->allocations[i]}),
                      std::back_inserter(findings));
  return worth_telling(std::move(findings));
}

}  // namespace accelkit
