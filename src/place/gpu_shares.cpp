#include "place/gpu_shares.h"

#include <algorithm>
#include <map>
#include <span>

namespace accelkit::place {
namespace {

struct Card {
  std::vector<int> gpus;
  int position;  // The first of the cores that are nearest to the card.
};

std::vector<Card> cards_of(const Machine& machine) {
  std::map<std::string, std::vector<int>> by_address;
  for (int i = 0; i < std::ssize(machine.gpus); ++i)
    by_address[machine.gpus[i].slot.pci].push_back(i);
  // Cards with different numbers of parts cannot be loaded as equals, but their parts can.
  const bool are_alike = std::ranges::all_of(by_address, [&](const auto& card) {
    return card.second.size() == by_address.begin()->second.size();
  });
  std::vector<Card> cards;
  for (const auto& [address, gpus] : by_address) {
    const int position = home_of(machine, machine.gpus[gpus[0]].slot).at(0);
    if (are_alike) {
      cards.push_back({gpus, position});
    } else {
      for (const int gpu : gpus) cards.push_back({{gpu}, position});
    }
  }
  std::ranges::sort(cards, {},
                    [](const Card& card) { return std::pair(card.position, card.gpus[0]); });
  return cards;
}

void deal_parts(const Card& card, size_t ranks, GpuShares& shares) {
  const size_t parts = card.gpus.size();
  for (size_t rank = 0; rank < ranks; ++rank) {
    const size_t first = parts * rank / ranks;
    const size_t end = std::max(first + 1, parts * (rank + 1) / ranks);
    shares.emplace_back(card.gpus.begin() + first, card.gpus.begin() + end);
  }
}

// Returns the cut where neighbouring cards are furthest apart. Of equal ones, it takes the nearest
// to the middle.
size_t best_cut(const Machine& machine, std::span<const Card> cards) {
  const auto merit = [&](size_t cut) {
    return std::pair(
        separation(machine.cores[cards[cut - 1].position], machine.cores[cards[cut].position]),
        std::min(cut, cards.size() - cut));
  };
  size_t best = 1;
  for (size_t cut = 2; cut < cards.size(); ++cut) {
    if (merit(cut) > merit(best)) best = cut;
  }
  return best;
}

// Halving keeps a rank's cards together, and spreads odd ranks over the machine.
void deal_cards(const Machine& machine, std::span<const Card> cards, size_t ranks,
                GpuShares& shares) {
  if (cards.size() == 1) return deal_parts(cards[0], ranks, shares);
  if (ranks == 1) {
    std::vector<int> all;
    for (const Card& card : cards) all.insert(all.end(), card.gpus.begin(), card.gpus.end());
    shares.push_back(as_set(std::move(all)));
    return;
  }
  const size_t cut = best_cut(machine, cards);
  const size_t left =
      std::clamp((ranks * cut + cards.size() / 2) / cards.size(), size_t{1}, ranks - 1);
  deal_cards(machine, cards.first(cut), left, shares);
  deal_cards(machine, cards.subspan(cut), ranks - left, shares);
}

}  // namespace

GpuShares deal_gpus(const Machine& machine, int ranks, GpuChoice choice) {
  if (machine.gpus.empty()) return GpuShares(ranks);
  GpuShares shares;
  if (choice == GpuChoice::by_number) {
    for (int rank = 0; rank < ranks; ++rank)
      shares.push_back({rank % static_cast<int>(machine.gpus.size())});
    return shares;
  }
  deal_cards(machine, cards_of(machine), ranks, shares);
  if (choice == GpuChoice::one_each) {
    for (std::vector<int>& share : shares) share.resize(1);
  }
  return shares;
}

}  // namespace accelkit::place
