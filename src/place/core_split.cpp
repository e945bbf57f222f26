#include "place/core_split.h"

#include <algorithm>
#include <optional>

namespace accelkit::place {
namespace {

// Ranks that wait for each other gain nothing from an odd core, so a remainder below this fraction
// stays idle. That is how sites run 6 ranks on 51 cores.
constexpr int spare_one_in = 10;

// Every rank gets the same mix of fast and slow cores, give or take one.
void split_evenly(const Machine& machine, std::span<const int> span, int ranks, Split& split) {
  CoreList cores(span.begin(), span.end());
  const auto is_fast = [&](int core) { return !machine.cores[core].is_slow; };
  std::ranges::stable_partition(cores, is_fast);
  if (const int remainder = std::ssize(cores) % ranks;
      remainder * spare_one_in < std::ssize(cores)) {
    split.spare.insert(split.spare.end(), cores.end() - remainder, cores.end());
    cores.resize(cores.size() - remainder);
  }
  const int fast = std::ranges::count_if(cores, is_fast);
  const auto dealt = [&](int count, int rank) { return (count + ranks - 1 - rank) / ranks; };
  auto next_fast = cores.begin();
  auto next_slow = cores.begin() + fast;
  for (int rank = 0; rank < ranks; ++rank) {
    const int own_fast = dealt(fast, rank);
    const int own_slow = dealt(std::ssize(cores), rank) - own_fast;
    CoreList& share = split.shares.emplace_back(next_fast, next_fast + own_fast);
    share.insert(share.end(), next_slow, next_slow + own_slow);
    next_fast += own_fast;
    next_slow += own_slow;
  }
}

struct Cut {
  int cores;  // Both counts are of the left side of the cut.
  int ranks;
  double least_share;
};

// Decides how many ranks go to the left of a cut. If there is an L3 domain for every rank, each
// side keeps one for each of its ranks.
Cut cut_at(const Machine& machine, std::span<const int> cores, int at, int ranks, bool by_l3) {
  const int count = std::ssize(cores);
  const int most_left = by_l3 ? count_l3(machine, cores.first(at)) : at;
  const int most_right = by_l3 ? count_l3(machine, cores.subspan(at)) : count - at;
  const auto with = [&](int left) {
    left = std::clamp(left, std::max(1, ranks - most_right), std::min(ranks - 1, most_left));
    return Cut{at, left, std::min(1.0 * at / left, 1.0 * (count - at) / (ranks - left))};
  };
  const int fair = ranks * at / count;
  return std::ranges::max(with(fair + 1), with(fair), {}, &Cut::least_share);
}

// Chooses, among the widest gaps in the topology, the cut that gives the smaller shares the most
// cores.
std::optional<Cut> best_cut(const Machine& machine, std::span<const int> cores, int ranks) {
  const int count = std::ssize(cores);
  const auto gap = [&](int at) {
    return separation(machine.cores[cores[at - 1]], machine.cores[cores[at]]);
  };
  int widest = 0;
  for (int at = 1; at < count; ++at) widest = std::max(widest, gap(at));
  const int domains = count_l3(machine, cores);
  const bool is_one_node =
      widest < 2 && machine.cores[cores.front()].node == machine.cores[cores.back()].node;
  // Equal shares matter more than keeping each inside an L3 domain.
  if (widest == 0 || (is_one_node && ranks > domains && ranks % domains != 0)) return std::nullopt;

  const auto merit = [&](const Cut& cut) {
    return std::pair(cut.least_share, std::min(cut.cores, count - cut.cores));
  };
  std::optional<Cut> best;
  for (int at = 1; at < count; ++at) {
    if (gap(at) != widest) continue;
    const Cut cut = cut_at(machine, cores, at, ranks, ranks <= domains);
    if (!best || merit(cut) > merit(*best)) best = cut;
  }
  // A cpuset may leave only a few cores of a domain, which are too few for a rank of their own.
  return best->least_share * 2 * ranks < count ? std::nullopt : best;
}

void split_further(const Machine& machine, std::span<const int> cores, int ranks, Split& split) {
  const std::optional<Cut> cut = ranks > 1 ? best_cut(machine, cores, ranks) : std::nullopt;
  if (!cut) return split_evenly(machine, cores, ranks, split);
  split_further(machine, cores.first(cut->cores), cut->ranks, split);
  split_further(machine, cores.subspan(cut->cores), ranks - cut->ranks, split);
}

}  // namespace

Split split_cores(const Machine& machine, std::span<const int> cores, int ranks) {
  Split split;
  if (ranks > 0) split_further(machine, cores, ranks, split);
  return split;
}

int count_l3(const Machine& machine, std::span<const int> cores) {
  int count = 0;
  for (size_t i = 0; i < cores.size(); ++i) {
    if (i == 0 || machine.cores[cores[i]].l3 != machine.cores[cores[i - 1]].l3) ++count;
  }
  return count;
}

}  // namespace accelkit::place
