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

// For no more ranks than cores. Ranks first divide their homes; then the poor spread to free cores
// nearby, and the rich give up what is too much.
class Dealer {
 public:
  Dealer(const Machine& machine, const std::vector<CoreList>& homes)
      : machine_(machine),
        homes_(homes),
        usable_(usable_cores(machine)),
        shares_(homes.size()),
        owners_(machine.cores.size(), nobody) {}

  std::vector<CoreList> deal() && {
    divide_homes();
    for (int rank = 0; rank < rank_count(); ++rank) {
      if (shares_[rank].empty()) find_first_core(rank);
    }
    whole_l3_ =
        std::ranges::all_of(l3_users_, [](const auto& l3) { return l3.second.size() <= 1; });
    for (int round = 0; round < 2; ++round) {  // the second hands on what the first took back
      grow(Distance::same_package, INT_MAX);
      trim();
    }
    spare_.clear();
    const int half_a_share = (std::ssize(usable_) + 2 * rank_count() - 1) / (2 * rank_count());
    if (is_mostly_idle()) grow(Distance::same_package, largest_fair_share());
    if (is_mostly_idle()) grow(Distance::far, half_a_share);
    whole_l3_ = false;
    if (is_mostly_idle()) grow(Distance::far, half_a_share);
    return untangled();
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

  // The nearest that is free, or that the richest neighbour can spare.
  void find_first_core(int rank) {
    const std::vector<Distance> distances = distances_from_cores(homes_[rank]);
    const auto cost = [&](int core) {
      const int wealth = owners_[core] == nobody ? INT_MAX : std::ssize(shares_[owners_[core]]);
      return std::tuple(wealth == 1, distances[core], -wealth, -core);
    };
    const int core = std::ranges::min(usable_, {}, cost);
    if (owners_[core] != nobody) take_back(core);
    give(core, rank);
  }

  [[nodiscard]] int home_node(int rank) const { return machine_.cores[shares_[rank][0]].node; }

  // Those in which a rank from another node than this one's has cores.
  [[nodiscard]] std::set<int> strangers_nodes(int rank) const {
    std::set<int> nodes;
    for (const int core : usable_) {
      if (owners_[core] != nobody && home_node(owners_[core]) != home_node(rank))
        nodes.insert(machine_.cores[core].node);
    }
    return nodes;
  }

  // Fills up what the rank has begun before it starts on something untouched.
  [[nodiscard]] int next_core(int rank, const std::vector<Distance>& distances, Distance reach) {
    std::set<int> nodes;
    for (const int core : shares_[rank]) nodes.insert(machine_.cores[core].node);
    const std::set<int> strangers = strangers_nodes(rank);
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
                            is_others, strangers.contains(node), std::abs(core - anchor));
      if (best < 0 || cost < least) std::tie(best, least) = std::pair(core, cost);
    }
    return best;
  }

  // The poorest rank always takes next, so that shares only become more equal.
  void grow(Distance reach, int most_cores) {
    using Turn = std::pair<int, int>;  // cores and rank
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

  // Ranks that grew by turns hold every other core. Among like cores, each gets a stretch instead.
  std::vector<CoreList> untangled() {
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
  std::vector<CoreList> shares_;  // each in the order in which it was given
  std::vector<int> owners_;
  std::map<int, std::map<int, int>> l3_users_;  // the cores that each rank has in each L3 domain
  std::set<int> spare_;
  bool whole_l3_ = false;  // no L3 domain has two ranks, and none shall
};

// For more ranks than cores: one core each. A few ranks to a GPU mostly wait for it, and stay near
// it. Any more must be computing, so every core gets its part of them.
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
                                                     : Dealer(machine, homes).deal();
}

}  // namespace accelkit::place
