#include "place/plan.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <map>
#include <set>

namespace accelkit::place {
namespace {

using testing::ElementsAre;

struct Shape {
  int packages = 1;
  int nodes = 1;  // in a package
  int l3s = 1;    // in a node; 0 for one in a package
  int cores = 1;  // in one of those
  int threads = 1;
};

Machine machine_of(const Shape& shape) {
  const int in_node = std::max(1, shape.l3s) * shape.cores;
  const int count = shape.packages * shape.nodes * in_node;
  Machine machine;
  for (int i = 0; i < count; ++i) {
    Core core{.package = i / in_node / shape.nodes, .node = i / in_node, .memory = i / in_node};
    core.l3 = shape.l3s == 0 ? core.package : i / shape.cores;
    for (int thread = 0; thread < shape.threads; ++thread) core.cpus.push_back(i + thread * count);
    machine.cores.push_back(core);
  }
  return machine;
}

// Node -1 is no known place.
Slot slot_on(const Machine& machine, int node) {
  Slot slot{std::to_string(100 + machine.gpus.size() + machine.nics.size())};
  for (const Core& core : machine.cores) {
    if (core.node == node)
      slot.near_cpus.insert(slot.near_cpus.end(), core.cpus.begin(), core.cpus.end());
  }
  slot.near_cpus = as_set(slot.near_cpus);
  return slot;
}

void add_cards(Machine& machine, const std::vector<int>& nodes, int parts = 1) {
  for (const int node : nodes) {
    const Slot slot = slot_on(machine, node);
    for (int part = 0; part < parts; ++part)
      machine.gpus.push_back({Vendor::amd, slot, part, parts});
  }
}

std::vector<std::string> cores_of(const Plan& plan) {
  std::vector<std::string> cores;
  for (const Share& share : plan) cores.push_back(format_numbers(share.cores));
  return cores;
}

std::vector<std::string> devices_of(const Plan& plan,
                                    std::vector<int> Share::* devices = &Share::gpus) {
  std::vector<std::string> lists;
  for (const Share& share : plan) lists.push_back(format_numbers(share.*devices));
  return lists;
}

Machine frontier() {
  Machine machine = machine_of({1, 4, 2, 8, 2});
  add_cards(machine, {3, 3, 1, 1, 0, 0, 2, 2});
  return machine;
}

TEST(Plan, FrontierPairsEachL3WithItsGpu) {
  Machine machine = frontier();
  reserve(machine, "l3");
  const Plan plan = make_plan(machine, 8, GpuChoice::share);
  EXPECT_THAT(cores_of(plan),
              ElementsAre("1-7", "9-15", "17-23", "25-31", "33-39", "41-47", "49-55", "57-63"));
  EXPECT_THAT(devices_of(plan), ElementsAre("4", "5", "2", "3", "6", "7", "0", "1"));
  EXPECT_THAT(devices_of(plan, &Share::memory),
              ElementsAre("0", "0", "1", "1", "2", "2", "3", "3"));
}

TEST(Plan, LumiMovesTheCpusToTheGpu) {
  Machine machine = frontier();
  reserve(machine, "l3");
  const Plan plan = make_plan(machine, 8, GpuChoice::by_number);
  EXPECT_THAT(cores_of(plan),
              ElementsAre("49-55", "57-63", "17-23", "25-31", "1-7", "9-15", "33-39", "41-47"));
}

TEST(Plan, AuroraGivesEachTileEightCores) {
  Machine machine = machine_of({2, 1, 0, 52, 2});
  add_cards(machine, {0, 0, 0, 1, 1, 1}, 2);
  reserve(machine, "0,52");
  const Plan plan = make_plan(machine, 12, GpuChoice::share);
  EXPECT_THAT(cores_of(plan), ElementsAre("1-8", "9-16", "17-24", "25-32", "33-40", "41-48",
                                          "53-60", "61-68", "69-76", "77-84", "85-92", "93-100"));
  for (int rank = 0; rank < 12; ++rank) EXPECT_THAT(plan[rank].gpus, ElementsAre(rank));
}

TEST(Plan, NodesWithoutAGpuGoToTheirNeighbours) {
  Machine machine = machine_of({2, 4, 2, 3});
  add_cards(machine, {3, 1, 7, 5});
  const Plan plan = make_plan(machine, 4, GpuChoice::share);
  EXPECT_THAT(cores_of(plan), ElementsAre("0-11", "12-23", "24-35", "36-47"));
  EXPECT_THAT(devices_of(plan), ElementsAre("1", "0", "3", "2"));
}

TEST(Plan, RanksOfAdjacentNodesSpreadToDifferentOnes) {
  Machine machine = machine_of({1, 4, 2, 3});
  add_cards(machine, {2, 3});
  const Plan plan = make_plan(machine, 2, GpuChoice::share);
  EXPECT_THAT(devices_of(plan, &Share::memory), testing::UnorderedElementsAre("1-2", "0,3"));
}

TEST(Plan, FewRanksKeepTheirGpusInOnePackage) {
  Machine machine = machine_of({2, 1, 0, 8});
  add_cards(machine, {0, 0, 0, 1});
  EXPECT_THAT(devices_of(make_plan(machine, 2, GpuChoice::share)), ElementsAre("0-2", "3"));
  EXPECT_THAT(devices_of(make_plan(machine, 1, GpuChoice::share)), ElementsAre("0-3"));
}

TEST(Plan, EveryRankGetsFastAndSlowCores) {
  Machine machine = machine_of({1, 1, 1, 14});
  for (int core = 6; core < 14; ++core) machine.cores[core].is_slow = true;
  EXPECT_THAT(cores_of(make_plan(machine, 2, GpuChoice::share)),
              ElementsAre("0-2,6-9", "3-5,10-13"));
}

TEST(Plan, RanksOnOneCoreGetAThreadEach) {
  const Plan plan = make_plan(machine_of({1, 1, 1, 2, 2}), 4, GpuChoice::share);
  EXPECT_THAT(devices_of(plan, &Share::cpus), ElementsAre("0", "1", "2", "3"));
}

TEST(Plan, BoundRanksGetTheGpuBesideThem) {
  Machine machine = machine_of({2, 1, 0, 4});
  add_cards(machine, {0, 0, 1, 1});
  const Plan plan = plan_devices(machine, {{0, 1}, {4, 5}, {2, 3}, {6, 7}}, GpuChoice::share);
  EXPECT_THAT(devices_of(plan), ElementsAre("0", "2", "1", "3"));
}

TEST(Plan, NetworkCardsFollowPciSwitchesAndAreNeverFar) {
  Machine machine = machine_of({2, 1, 0, 4});
  add_cards(machine, {0, 0, 1});
  for (int i = 0; i < 2; ++i) {
    machine.nics.push_back({"", slot_on(machine, 0)});
    machine.nics[i].slot.bridges = machine.gpus[1 - i].slot.bridges = {"host", std::to_string(i)};
  }
  EXPECT_THAT(devices_of(make_plan(machine, 3, GpuChoice::share), &Share::nics),
              ElementsAre("1", "0", ""));
  machine.gpus.clear();
  EXPECT_THAT(devices_of(make_plan(machine, 2, GpuChoice::share), &Share::nics),
              ElementsAre("0-1", ""));
}

int up_to(int most) {
  return *rc::gen::resize(100, rc::gen::inRange(1, most + 1));
}

Machine random_machine(bool is_whole) {
  const Shape shape{up_to(4), up_to(4), up_to(4) - 1, up_to(8), up_to(2)};
  Machine machine = machine_of(shape);
  std::vector<int> nodes(up_to(2) == 1 ? 0 : up_to(8));
  for (int& node : nodes)
    node = up_to(shape.packages * shape.nodes + (is_whole ? 0 : 1)) - (is_whole ? 1 : 2);
  add_cards(machine, nodes, up_to(3));
  if (is_whole) return machine;
  const int kept_in_ten = up_to(12);
  for (Core& core : machine.cores) {
    core.is_usable = up_to(10) <= kept_in_ten;
    core.is_slow = up_to(4) == 1;
  }
  machine.cores[up_to(std::ssize(machine.cores)) - 1].is_usable = true;
  return machine;
}

template <class Map>
int spread(const Map& counts) {
  const auto [least, most] = std::ranges::minmax_element(counts, {}, &Map::value_type::second);
  return counts.empty() ? 0 : most->second - least->second;
}

bool is_near(const Machine& machine, const Share& share, int gpu) {
  return !intersection(share.cores, home_of(machine, machine.gpus[gpu].slot)).empty();
}

RC_GTEST_PROP(Plan, CoresAreOwnEqualAndMostlyUsed, ()) {
  for (int repeat = 0; repeat < 4; ++repeat) {
    const Machine machine = random_machine(false);
    const CoreList usable = usable_cores(machine);
    const int ranks = up_to(2) == 1 ? up_to(9) : up_to(std::ssize(usable) + 3);
    const Plan plan =
        make_plan(machine, ranks, up_to(2) == 1 ? GpuChoice::share : GpuChoice::by_number);
    std::vector<int> all;
    std::set<int> sizes;
    for (const Share& share : plan) {
      RC_ASSERT(!share.cpus.empty() &&
                intersection(share.cpus, usable_cpus(machine)) == share.cpus);
      all.insert(all.end(), share.cores.begin(), share.cores.end());
      sizes.insert(std::ssize(share.cores));
    }
    RC_ASSERT(ranks > std::ssize(usable) || as_set(all).size() == all.size());
    RC_ASSERT(2 * all.size() >= usable.size());
    RC_ASSERT(*sizes.rbegin() < std::max(2 * *sizes.begin(), *sizes.begin() + 2));
  }
}

RC_GTEST_PROP(Plan, CardsAndTheirPartsAreLoadedEvenly, ()) {
  const Machine machine = random_machine(false);
  std::map<std::string, int> cards;
  std::map<int, int> parts;
  for (const Share& share : make_plan(machine, up_to(30), GpuChoice::share)) {
    RC_ASSERT(share.gpus.empty() == machine.gpus.empty());
    std::set<std::string> own_cards;
    for (const int gpu : share.gpus) {
      ++parts[gpu];
      own_cards.insert(machine.gpus[gpu].slot.pci);
    }
    for (const std::string& card : own_cards) ++cards[card];
  }
  RC_ASSERT(parts.size() == machine.gpus.size());
  RC_ASSERT(spread(cards) <= 1 && spread(parts) <= 1);
}

// Where a home has fewer cores than ranks, all of its cores go to those ranks.
RC_GTEST_PROP(Plan, RanksAreNearTheirGpuWhileThereIsRoom, ()) {
  for (int repeat = 0; repeat < 4; ++repeat) {
    const Machine machine = random_machine(true);
    const Plan plan =
        make_plan(machine, std::max<int>(1, up_to(2) * std::ssize(machine.gpus)), GpuChoice::share);
    std::map<CoreList, std::pair<size_t, size_t>> homes;  // ranks, and those that are near
    for (const Share& share : plan) {
      if (share.gpus.empty()) continue;
      auto& [ranks, near] = homes[home_of(machine, machine.gpus[share.gpus[0]].slot)];
      ++ranks;
      near += is_near(machine, share, share.gpus[0]) ? 1 : 0;
    }
    for (const auto& [home, counts] : homes)
      RC_ASSERT(counts.second >= std::min(counts.first, home.size()));
  }
}

RC_GTEST_PROP(Plan, NoL3IsSplitUnlessLocalityDemandsIt, ()) {
  for (int repeat = 0; repeat < 4; ++repeat) {
    const Machine machine = random_machine(true);
    const Plan plan = make_plan(machine, up_to(machine.cores.back().l3 + 1), GpuChoice::share);
    std::map<int, std::set<const Share*>> users;
    std::map<std::set<int>, size_t> demands;  // the ranks that want each set of L3 domains
    for (const Share& share : plan) {
      for (const int core : share.cores) users[machine.cores[core].l3].insert(&share);
      std::set<int> wanted;
      for (const int gpu : share.gpus) {
        for (const int core : home_of(machine, machine.gpus[gpu].slot))
          wanted.insert(machine.cores[core].l3);
      }
      if (!wanted.empty()) ++demands[wanted];
    }
    if (std::ranges::any_of(demands,
                            [](const auto& demand) { return demand.second > demand.first.size(); }))
      continue;
    for (const auto& [l3, ranks] : users) RC_ASSERT(ranks.size() == 1U);
  }
}

}  // namespace
}  // namespace accelkit::place
