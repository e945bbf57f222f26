#include "analysis/held_memory/growth.h"

#include <algorithm>
#include <array>

namespace accelkit {
namespace {

constexpr size_t part_count = 5;
// Each part then has two steps, and so holds a whole one.
constexpr double least_steps = 2 * part_count - 1;

// Returns how many steps have passed at that time. Outside them, it counts steps of mean length.
double position_at(int64_t time, std::span<const Step> steps) {
  if (steps.empty()) return static_cast<double>(time);
  const Interval all = hull(steps.front().host, steps.back().host);
  const auto share = [&](Interval of) {
    return static_cast<double>(time - of.start) /
           static_cast<double>(std::max<int64_t>(of.length(), 1));
  };
  if (time < all.start || time >= all.end) return share(all) * static_cast<double>(steps.size());
  const auto step =
      std::ranges::upper_bound(steps, time, {}, [](const Step& each) { return each.host.end; });
  return static_cast<double>(step - steps.begin()) + std::max(0.0, share(step->host));
}

Holding held_by(const MemoryFloor& floor, const Holding& like) {
  const auto found = std::ranges::lower_bound(floor.holdings, like.origin(), {}, &Holding::origin);
  return found != floor.holdings.end() && found->origin() == like.origin() ? *found : Holding();
}

std::optional<Growth> growth_in(std::span<const MemoryFloor> floors, Interval window,
                                std::span<const Step> steps) {
  while (!floors.empty() && floors.front().time.start < window.start) floors = floors.subspan(1);
  while (!floors.empty() && floors.back().time.end > window.end)
    floors = floors.first(floors.size() - 1);
  if (floors.size() < part_count) return std::nullopt;
  const double first = position_at(floors.front().time.start, steps);
  const double last = position_at(floors.back().time.end, steps);
  const double length = last - first;
  if (length < least_steps) return std::nullopt;
  // Growth brings about snapshots, so it may have stopped where one floor outlasts the window.
  if (position_at(window.end, steps) - last > length / (part_count - 1)) return std::nullopt;

  std::array<std::optional<MemoryFloor>, part_count> found;
  for (const MemoryFloor& floor : floors) {
    const double share =
        std::clamp((position_at(floor.time.start, steps) - first) / length, 0., 1.);
    auto& part = found[std::min(static_cast<size_t>(share * part_count), part_count - 1)];
    if (part) {
      merge_floors(*part, floor);
    } else {
      part = floor;
    }
  }
  std::vector<MemoryFloor> parts;
  std::vector<double> starts;  // A floor that rises is at its lowest there.
  for (std::optional<MemoryFloor>& part : found) {
    if (!part) return std::nullopt;
    starts.push_back(position_at(part->time.start, steps));
    parts.push_back(*std::move(part));
  }

  const double distance = starts.back() - starts.front();
  Growth growth{
      {parts.front().time.start, parts.back().time.start}, steps.empty() ? 0 : distance, {}};
  for (Holding gained : parts.back().holdings) {
    const Holding initial = held_by(parts.front(), gained);
    gained.bytes -= initial.bytes;
    gained.blocks -= initial.blocks;
    // Lengths that vary at random rise five times in a row now and then, but not by half.
    bool is_steady = gained.bytes > 0 && (gains_blocks(gained) || gained.bytes > initial.bytes / 2);
    for (size_t i = 1; i < part_count && is_steady; ++i) {
      const int64_t rise = held_by(parts[i], gained).bytes - held_by(parts[i - 1], gained).bytes;
      const double expected =
          static_cast<double>(gained.bytes) * (starts[i] - starts[i - 1]) / distance;
      is_steady = rise > 0 && static_cast<double>(rise) > expected / 4;
    }
    if (is_steady) growth.holdings.push_back(gained);
  }
  return growth;
}

}  // namespace

int64_t Growth::bytes() const {
  int64_t sum = 0;
  for (const Holding& holding : holdings) sum += holding.bytes;
  return sum;
}

bool gains_blocks(const Holding& gained) {
  return gained.blocks >= static_cast<int64_t>(part_count) - 1;
}

std::optional<Growth> find_growth(std::span<const MemoryFloor> floors, Interval limits,
                                  std::span<const Step> steps, int64_t least_bytes) {
  if (floors.empty()) return std::nullopt;
  const int64_t end = std::min(limits.end, floors.back().time.end);
  const int64_t length = end - std::max(limits.start, floors.front().time.start);
  // A leak may begin late, and a start-up may take most of a short run.
  for (int halvings = 0; halvings < 6 && length > 0; ++halvings) {
    std::optional<Growth> growth = growth_in(floors, {end - (length >> halvings), end}, steps);
    if (growth && growth->bytes() >= std::max<int64_t>(least_bytes, 1)) return growth;
  }
  return std::nullopt;
}

}  // namespace accelkit
