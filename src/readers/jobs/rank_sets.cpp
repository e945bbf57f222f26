#include "readers/jobs/rank_sets.h"

#include <utility>

#include <cctype>
#include <filesystem>
#include <numeric>
#include <set>

namespace accelkit {
namespace {

// A trace that starts earlier than this counts from its own start, and does not tell when it ran.
constexpr int64_t earliest_clock_time = 60'000'000'000;

// A recording with what is compared of it.
struct Member {
  Recording* recording;
  Interval time;
  std::vector<std::string> labels = {};

  [[nodiscard]] int64_t rank() const { return recording->rank; }
};

using Group = std::vector<const Member*>;  // in order of time

std::string folder_of(const Recording& recording) {
  return std::filesystem::path(recording.path()).parent_path();
}

// What may tell one job from another: the user's argument, the folder, and each word or number in
// the path, such as the 1 of "dp1_rank0.json".
std::vector<std::string> labels_of(const Recording& recording) {
  std::vector<std::string> labels{std::to_string(recording.argument), folder_of(recording)};
  enum class Sort { separator, digit, letter } last = Sort::separator;
  for (const unsigned char character : recording.path()) {
    Sort sort = std::isdigit(character) != 0 ? Sort::digit : Sort::letter;
    if (std::ispunct(character) != 0) sort = Sort::separator;
    if (sort != Sort::separator && sort != last) labels.emplace_back();
    if (sort != Sort::separator) labels.back() += static_cast<char>(character);
    last = sort;
  }
  return labels;
}

struct RankCount {
  explicit RankCount(const Group& group) {
    std::map<int64_t, size_t> counts;
    for (const Member* member : group)
      most_repeats = std::max(most_repeats, ++counts[member->rank()]);
    distinct = counts.size();
  }

  size_t distinct = 0;
  size_t most_repeats = 0;
};

// Divides a group by the first label that makes whole jobs of it. Returns nothing if none does.
std::vector<Group> divide_by_label(const Group& group) {
  const RankCount all(group);
  for (size_t label = 0; label < group[0]->labels.size(); ++label) {
    std::map<std::string_view, Group> by_value;
    for (const Member* member : group) {
      by_value[label < member->labels.size() ? std::string_view(member->labels[label]) : ""]
          .push_back(member);
    }
    std::vector<Group> parts;
    bool have_all_ranks = by_value.size() > 1;
    // This allows for a job that has lost a rank's file.
    bool are_fewest_jobs = by_value.size() == all.most_repeats;
    for (auto& [value, part] : by_value) {
      const RankCount own(part);
      have_all_ranks &= own.distinct == all.distinct;
      are_fewest_jobs &= own.most_repeats == 1;
      parts.push_back(std::move(part));
    }
    if (have_all_ranks || are_fewest_jobs) return parts;
  }
  return {};
}

// Cuts a group into jobs that each have every rank. Returns nothing if they do not come in turn.
std::vector<Group> divide_evenly(const Group& group) {
  const size_t ranks = RankCount(group).distinct;
  std::vector<Group> parts;
  for (const Member* member : group) {
    if (parts.empty() || parts.back().size() == ranks) parts.emplace_back();
    parts.back().push_back(member);
  }
  const auto is_whole = [&](const Group& part) { return RankCount(part).distinct == ranks; };
  return std::ranges::all_of(parts, is_whole) ? parts : std::vector<Group>();
}

// Joins neighbours in time, the closest first, as long as no rank repeats.
std::vector<Group> divide_at_gaps(const Group& group) {
  std::map<size_t, std::set<int64_t>> stretches;  // their ranks, by their first member
  for (size_t i = 0; i < group.size(); ++i) stretches[i] = {group[i]->rank()};
  std::vector<size_t> gaps(group.size() - 1);  // each by the member that follows it
  std::iota(gaps.begin(), gaps.end(), 1);
  std::ranges::stable_sort(
      gaps, {}, [&](size_t i) { return group[i]->time.start - group[i - 1]->time.start; });
  for (const size_t gap : gaps) {
    const auto later = stretches.find(gap);
    std::set<int64_t>& ranks = std::prev(later)->second;
    const bool has_fewer = ranks.size() < later->second.size();
    const std::set<int64_t>& more = has_fewer ? later->second : ranks;
    if (std::ranges::any_of(has_fewer ? ranks : later->second,
                            [&](int64_t rank) { return more.contains(rank); })) {
      continue;
    }
    if (has_fewer) ranks.swap(later->second);
    ranks.merge(later->second);
    stretches.erase(later);
  }
  std::vector<Group> parts;
  for (size_t i = 0; i < group.size(); ++i) {
    if (stretches.contains(i)) parts.emplace_back();
    parts.back().push_back(group[i]);
  }
  return parts;
}

bool has_simultaneous_repeats(const Group& group) {
  std::map<int64_t, const Recording*> latest;
  return std::ranges::any_of(group, [&](const Member* member) {
    const Recording* earlier = std::exchange(latest[member->rank()], member->recording);
    return earlier != nullptr && ran_together(*earlier, *member->recording);
  });
}

void add_sets(const Group& group, std::vector<RankSet>& sets) {
  const RankCount count(group);
  if (count.most_repeats == 1) {
    RankSet& set = sets.emplace_back();
    for (const Member* member : group) set.recordings.push_back(member->recording);
    std::ranges::sort(set.recordings, {}, &Recording::rank);
    return;
  }
  std::vector<Group> parts = count.distinct > 1 ? divide_by_label(group) : divide_evenly(group);
  if (parts.empty() && has_simultaneous_repeats(group)) {
    for (const Member* member : group) sets.push_back({{member->recording}, true});
    return;
  }
  if (parts.empty()) parts = divide_evenly(group);
  if (parts.empty()) parts = divide_at_gaps(group);
  std::ranges::stable_sort(parts, {}, [](const Group& part) { return part[0]->time.start; });
  for (const Group& part : parts) add_sets(part, sets);
}

// How long after one recording another rank's may begin. It is no_value if the clocks differ.
int64_t allowed_delay(const std::vector<Recording*>& recordings, bool are_inspected) {
  const auto all = [&](auto holds) { return std::ranges::all_of(recordings, holds); };
  const Recording& first = *recordings[0];
  const bool share_a_clock =
      are_inspected ? all([](const Recording* one) { return one->unix_start() != no_value; }) ||
                          all([&](const Recording* one) {
                            return one->extent && !one->process.first.empty() &&
                                   one->process.first == first.process.first;
                          })
                    : all([](const Recording* one) { return one->time != no_value; });
  if (!share_a_clock) return no_value;
  // A folder's name may mean another kind of rank, as "lora_rank8/" does.
  const bool have_doubtful_ranks =
      all([](const Recording* one) { return one->has_rank_from_path; }) &&
      !all([&](const Recording* one) { return folder_of(*one) == folder_of(first); });
  return have_doubtful_ranks ? 0 : most_rank_delay;
}

}  // namespace

bool ran_together(const Recording& a, const Recording& b) {
  if (!a.extent || !b.extent) return false;
  if (a.extent->start >= b.extent->end || b.extent->start >= a.extent->end) return false;
  if (!a.form().has_unix_time && a.process.first != b.process.first) return false;
  const bool have_pids = a.process.second != no_value && b.process.second != no_value;
  if (have_pids && a.process == b.process) return false;
  if (have_pids && a.rank != no_value && b.rank != no_value) return true;
  // Copies of one file start at the same nanosecond.
  return a.extent->start != b.extent->start && a.extent->start >= earliest_clock_time;
}

std::vector<RankSet> sort_into_rank_sets(const std::vector<Recording*>& recordings) {
  // Only the first event's time is known of a recording that is not inspected.
  const bool are_inspected = std::ranges::all_of(recordings, &Recording::is_inspected);
  std::vector<Member> members;
  members.reserve(recordings.size());
  for (Recording* recording : recordings) {
    const int64_t first_time = std::clamp(recording->time, -max_time, max_time);
    const Interval point{first_time, first_time};
    members.push_back({recording, are_inspected ? recording->extent.value_or(point) : point,
                       labels_of(*recording)});
  }
  std::ranges::stable_sort(members, {}, [](const Member& member) { return member.time.start; });

  const int64_t delay = allowed_delay(recordings, are_inspected);
  std::vector<Group> groups;
  int64_t end = no_value;
  for (const Member& member : members) {
    if (groups.empty() || (delay != no_value && member.time.start > end + delay))
      groups.emplace_back();
    groups.back().push_back(&member);
    end = std::max(end, member.time.end);
  }
  std::vector<RankSet> sets;
  for (const Group& group : groups) add_sets(group, sets);
  return sets;
}

}  // namespace accelkit
