#include "place/core_shares.h"

#include <algorithm>
#include <climits>
#include <map>
#include <queue>
#include <set>
#include <tuple>
#include <utility>

#include "place/core_split.h"

namespace accelkit::place {
namespace {

constexpr int nobody = INT_MAX;

// Divides the cores when there are at least as many as ranks. A rank's home is the set of cores
// nearest to its GPUs. Ranks first divide their homes. Then those with few cores take free ones
// nearby, and those with too many give some up.
class CoreAllocator {
 public:
  CoreAllocator(const Machine& machine, const std::vector<CoreList>& homes)
      : machine_(machine),
        homes_(homes),
        usable_(usable_cores(machine)),
        shares_(homes.size()),
        owners_(machine.cores.size(), nobody) {}

  std::vector<CoreList> allocate() && {
    divide_homes();
    for (int rank = 0; rank < rank_count(); ++rank) {
      if (shares_[rank].empty()) find_first_core(rank);
    }
    whole_l3_ =
        std::ranges::all_of(l3_users_, [](const auto& l3) { return l3.second.size() <= 1; });
    for (int round = 0; round < 2; ++round) {
      // The second round hands out the cores that the first took back.
      grow(Distance::same_package, INT_MAX);
      trim();
    }
    spare_.clear();
    const int half_a_share = (std::ssize(usable_) + 2 * rank_count() - 1) / (2 * rank_count());
    if (is_mostly_idle()) grow(Distance::same_package, largest_fair_share());
    if (is_mostly_idle()) grow(Distance::far, half_a_share);
    whole_l3_ = false;
    if (is_mostly_idle()) grow(Distance::far, half_a_share);
    return contiguous_shares();
  }

 private:
  [[nodiscard]] int rank_count() const { return std::ssize(shares_); }
  [[nodiscard]] int l3_of(int core) const { return machine_.cores[core].l3; }
  [[nodiscard]] bool is_mostly_idle() const {
    return 2 * (std::ssize(owners_) - std::ranges::count(owners_, nobody)) < std::ssize(usable_);
  }

  void give(int core, int rank) {
    shares_[rank].push_back(core);
    owners_[core] = rank;
    ++l3_users_[l3_of(core)][rank];
  }

  void take_back(int core) {
    const int rank = std::exchange(owners_[core], nobody);
    std::erase(shares_[rank], core);
    std::map<int, int>& users = l3_users_[l3_of(core)];
    if (--users[rank] == 0) users.erase(rank);
  }

  [[nodiscard]] std::vector<Distance> distances_from_cores(const CoreList& cores) const {
    std::vector<int> cpus;
    for (const int core : cores) cpus.push_back(machine_.cores[core].cpus[0]);
    return distances_from(machine_, as_set(std::move(cpus)));
  }

  // Homes may lie inside each other, so the smallest are served first.
  void divide_homes() {
    std::map<std::pair<size_t, CoreList>, std::vector<int>> groups;
    for (int rank = 0; rank < rank_count(); ++rank)
      groups[{homes_[rank].size(), homes_[rank]}].push_back(rank);
    for (const auto& [home, ranks] : groups) {
      CoreList cores = home.second;
      std::erase_if(cores, [&](int core) { return owners_[core] != nobody; });
      const Split split = split_cores(machine_, cores, std::min(ranks.size(), cores.size()));
      for (size_t i = 0; i < split.shares.size(); ++i) {
        for (const int core : split.shares[i]) give(core, ranks[i]);
      }
      spare_.insert(split.spare.begin(), split.spare.end());
    }
  }

  // Gives a rank without cores the nearest one that is free, or that the neighbour with the most
  // cores can spare.
  void find_first_core(int rank) {
    const std::vector<Distance> distances = distances_from_cores(homes_[rank]);
    const auto cost = [&](int core) {
      const int owned = owners_[core] == nobody ? INT_MAX : std::ssize(shares_[owners_[core]]);
      return std::tuple(owned == 1, distances[core], -owned, -core);
    };
    const int core = std::ranges::min(usable_, {}, cost);
    if (owners_[core] != nobody) take_back(core);
    give(core, rank);
  }

  [[nodiscard]] int home_node(int rank) const { return machine_.cores[shares_[rank][0]].node; }

  // Returns the NUMA nodes that hold cores of ranks whose home node differs from this rank's.
  [[nodiscard]] std::set<int> foreign_nodes(int rank) const {
    std::set<int> nodes;
    for (const int core : usable_) {
      if (owners_[core] != nobody && home_node(owners_[core]) != home_node(rank))
        nodes.insert(machine_.cores[core].node);
    }
    return nodes;
  }

  // Returns the best free core for a rank, or -1. A rank fills the L3 domains and NUMA nodes that
  // it is in before it enters others.
  [[nodiscard]] int next_core(int rank, const std::vector<Distance>& distances, Distance reach) {
    std::set<int> nodes;
    for (const int core : shares_[rank]) nodes.insert(machine_.cores[core].node);
    const std::set<int> foreign = foreign_nodes(rank);
    // Ranks of one node measure from the same core, and so spread to the same neighbour.
    const int anchor = *std::ranges::find(usable_, home_node(rank),
                                          [&](int core) { return machine_.cores[core].node; });
    int best = -1;
    std::tuple<Distance, bool, bool, bool, bool, int> least;
    for (const int core : usable_) {
      if (owners_[core] != nobody || distances[core] > reach || spare_.contains(core)) continue;
      const std::map<int, int>& users = l3_users_[l3_of(core)];
      const bool is_others = !users.empty() && !users.contains(rank);
      if (is_others && whole_l3_) continue;
      const int node = machine_.cores[core].node;
      const std::tuple cost(distances[core], !users.contains(rank), !nodes.contains(node),
                            is_others, foreign.contains(node), std::abs(core - anchor));
      if (best < 0 || cost < least) std::tie(best, least) = std::pair(core, cost);
    }
    return best;
  }

  // The rank with the fewest cores always takes next, so that shares only become more equal.
  void grow(Distance reach, int most_cores) {
    using Turn = std::pair<int, int>;  // A rank's number of cores, and the rank.
    std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
    for (int rank = 0; rank < rank_count(); ++rank) turns.emplace(shares_[rank].size(), rank);
    std::vector<std::vector<Distance>> distances(shares_.size());
    for (int free =
             std::ranges::count_if(usable_, [&](int core) { return owners_[core] == nobody; });
         free > 0 && !turns.empty() && turns.top().first < most_cores;) {
      const int rank = turns.top().second;
      turns.pop();
      if (distances[rank].empty()) distances[rank] = distances_from_cores(shares_[rank]);
      if (const int core = next_core(rank, distances[rank], reach); core >= 0) {
        give(core, rank);
        turns.emplace(shares_[rank].size(), rank);
        --free;
      }
    }
  }

  [[nodiscard]] size_t smallest_share() const {
    return std::ranges::min_element(shares_, {}, &CoreList::size)->size();
  }
  [[nodiscard]] size_t largest_fair_share() const {
    return std::max(smallest_share() + 1, smallest_share() * 3 / 2);
  }

  void trim() {
    const size_t least = smallest_share();
    const size_t most = largest_fair_share();
    for (int rank = 0; rank < rank_count(); ++rank) {
      CoreList& share = shares_[rank];
      int cut_l3 = nobody;
      while (share.size() > most) {
        cut_l3 = l3_of(share.back());
        take_back(share.back());
      }
      const auto is_cut = [&](int core) { return l3_of(core) == cut_l3; };
      if (!whole_l3_ || share.size() - std::ranges::count_if(share, is_cut) < least) continue;
      while (is_cut(share.back())) take_back(share.back());
    }
  }

  // Ranks that grew in turns hold alternating cores. Among equivalent cores, this gives each rank a
  // contiguous range instead.
  std::vector<CoreList> contiguous_shares() {
    std::vector<CoreList> shares(shares_.size());
    for (auto first = usable_.begin(); first != usable_.end();) {
      const Core& like = machine_.cores[*first];
      const auto end = std::find_if(first, usable_.end(), [&](int core) {
        return separation(machine_.cores[core], like) > 0 ||
               machine_.cores[core].is_slow != like.is_slow;
      });
      std::vector<int> owners;
      std::transform(first, end, std::back_inserter(owners),
                     [&](int core) { return owners_[core]; });
      std::ranges::sort(owners);
      for (const int owner : owners) {
        if (owner != nobody) shares[owner].push_back(*first);
        ++first;
      }
    }
    return shares;
  }

  const Machine& machine_;
  const std::vector<CoreList>& homes_;
  CoreList usable_;
  std::vector<CoreList> shares_;  // Each rank's cores, in the order in which it got them.
  std::vector<int> owners_;
  // For each L3 domain, the number of cores that each rank has in it.
  std::map<int, std::map<int, int>> l3_users_;
  std::set<int> spare_;
  bool whole_l3_ = false;  // Whether no L3 domain has two ranks, which growth must then preserve.
};

// Gives each rank one core when there are more ranks than cores. Up to two ranks for each GPU
// mostly wait for it, and so stay near it. More ranks than that must be computing, and are spread
// evenly over all cores.
std::vector<CoreList> share_cores(const Machine& machine, const std::vector<CoreList>& homes) {
  const CoreList usable = usable_cores(machine);
  const bool stay_home = homes.size() <= 2 * machine.gpus.size();
  const size_t even_load = homes.size() / usable.size();
  size_t odd_ranks = homes.size() % usable.size();
  std::vector<size_t> loads(machine.cores.size());
  const auto load = [&](int core) { return loads[core]; };
  std::vector<CoreList> shares;
  for (const CoreList& home : homes) {
    int core = std::ranges::min(home, {}, load);
    if (!stay_home && loads[core] >= even_load + (odd_ranks > 0 ? 1 : 0))
      core = std::ranges::min(usable, {}, load);
    if (loads[core]++ >= even_load && odd_ranks > 0) --odd_ranks;
    shares.push_back({core});
  }
  return shares;
}

}  // namespace

std::vector<CoreList> deal_cores(const Machine& machine, const std::vector<CoreList>& homes) {
  return homes.size() > usable_cores(machine).size() ? share_cores(machine, homes)
                                                     : CoreAllocator(machine, homes).allocate();
}

}  // namespace accelkit::place
