#include "reports/collective_waits.h"

#include <fmt/core.h>

#include <utility>

#include "model/kernel_names.h"

namespace accelkit {

double CollectiveWaits::Collective::wait() const {
  const auto count = static_cast<double>(members);
  return (total - static_cast<double>(shortest) * count) / (count - 1);
}

double CollectiveWaits::Collective::own_wait() const {
  const auto count = static_cast<double>(members);
  const double more = (total_own_time - static_cast<double>(last_own_time) * count) / (count - 1);
  return std::max(std::min(more, wait()), 0.0);
}

// SplitMix64's mixer, so that a sample follows no period of the program's.
size_t CollectiveWaits::KeyHash::operator()(const Key& key) const {
  uint64_t mixed = key.first + static_cast<uint64_t>(key.second) * 0x9e3779b97f4a7c15;
  mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
  mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
  return mixed ^ mixed >> 31;
}

void CollectiveWaits::compare_counts(const RankCollectives& rank) {
  std::map<std::pair<uint64_t, int64_t>, const CollectiveCall*> last_of;  // by series and member
  for (const CollectiveCall& call : rank.calls) {
    if (call.is_counted) last_of[{call.series, call.member}] = &call;
  }
  for (const auto& [key, last] : last_of) {
    const Counted ours{last->position, names_.intern(rank.names.at(last->name))};
    Counted& known = counted_series_.try_emplace(last->series, ours).first->second;
    known.is_uneven |= known.count != ours.count;
  }
}

void CollectiveWaits::add(const RankCollectives& rank, Interval steady) {
  compare_counts(rank);
  std::optional<Member> last_member;
  for (const CollectiveCall& call : rank.calls) {
    const Member member{rank.rank, call.member};
    const Key key{call.series, call.position};
    if (std::exchange(last_member, member) != member) members_.try_emplace(member);
    if (!is_sampled(key)) continue;

    const int64_t time = std::max<int64_t>(call.duration, 0);
    Collective& collective = collectives_[key];
    if (collective.members++ == 0) {
      collective.name = names_.intern(rank.names.at(call.name));
      collective.is_kernel = call.is_kernel;
    }
    if (collective.members == 1 || time < collective.shortest) {
      collective.shortest = time;
      collective.last = member;
      collective.last_own_time = call.own_time;
    }
    collective.longest = std::max(collective.longest, time);
    collective.total += static_cast<double>(time);
    collective.total_own_time += static_cast<double>(call.own_time);
    collective.is_steady &= call.start >= steady.start && call.start < steady.end;

    while (collectives_.size() > most_kept_) {
      stride_ *= 2;
      std::erase_if(collectives_, [&](const auto& entry) { return !is_sampled(entry.first); });
    }
  }
}

void CollectiveWaits::finish() {
  std::erase_if(counted_series_, [](const auto& entry) { return !entry.second.is_uneven; });
  std::erase_if(collectives_, [&](const auto& entry) {
    return entry.second.members < 2 || counted_series_.contains(entry.first.first);
  });
}

const CollectiveWaits::Collective* CollectiveWaits::find(const CollectiveCall& call) const {
  const auto entry = collectives_.find({call.series, call.position});
  return entry == collectives_.end() ? nullptr : &entry->second;
}

std::map<CollectiveWaits::Member, CollectiveWaits::Blame> CollectiveWaits::blame() const {
  std::map<Member, Blame> all = members_;
  for (const auto& [key, collective] : collectives_) {
    if (!collective.is_steady || collective.longest == collective.shortest) continue;
    Blame& blame = all[collective.last];
    const double wait = collective.own_wait() * static_cast<double>(stride_);
    blame.times_last += static_cast<int64_t>(stride_);
    blame.wait += wait;
    blame.longest_wait = std::max(blame.longest_wait, wait);
  }
  return all;
}

std::string CollectiveWaits::costliest_for(Member member) const {
  std::vector<double> waits(names_.size());
  for (const auto& [key, collective] : collectives_) {
    if (collective.is_steady && collective.last == member)
      waits[collective.name] += collective.own_wait();
  }
  return names_[static_cast<NameId>(std::ranges::max_element(waits) - waits.begin())];
}

int64_t CollectiveWaits::steady_count() const {
  return static_cast<int64_t>(stride_) * std::ranges::count_if(collectives_, [](const auto& entry) {
           return entry.second.is_steady;
         });
}

std::vector<std::string> CollectiveWaits::warnings() const {
  std::vector<std::string> texts;
  if (stride_ > 1)
    texts.push_back(fmt::format("Waits are estimated from one collective in {}.", stride_));
  for (const auto& [series, counted] : counted_series_) {
    texts.push_back(fmt::format(
        "Waits in {} are not known: the trace does not number them, and the ranks' counts differ.",
        spell_kernel(names_[counted.name], KernelSpelling::base)));
  }
  return texts;
}

}  // namespace accelkit
