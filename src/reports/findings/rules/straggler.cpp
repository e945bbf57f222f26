#include "analysis/counter_totals.h"
#include "base/statistics.h"
#include "reports/collective_waits.h"
#include "reports/findings/cpu_waits.h"
#include "reports/findings/device_speeds.h"
#include "reports/findings/host_lines.h"
#include "reports/findings/job_check.h"
#include "reports/findings/wording.h"
#include "reports/message_waits.h"

namespace accelkit {
namespace {

using Member = CollectiveWaits::Member;

constexpr size_t most_collectives = 200'000;
constexpr size_t most_stragglers = 3;
// Some rank is last in every collective. A straggler causes this many times a typical one's wait.
constexpr double standing_out = 3;

// The little that is kept of a rank, to say why it is late.
struct Profile {
  Activity activity;
  std::string host;
  bool has_devices = false;
  bool has_gpu = false;
  bool uses_kernels = false;                       // for its collectives, and not calls
  std::map<std::string, int64_t> host_lines = {};  // the costliest outside operators and calls
  std::vector<DeviceSpeed> speeds = {};
  std::optional<CpuWait> cpu_wait = {};
};

struct RankPart {
  RankCollectives collectives;
  Interval steady;
  MessageWaits::Times messages;
  int64_t job_size = 0;
  Profile profile;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(collectives, steady, messages, job_size, profile.activity, profile.host,
            profile.has_devices, profile.has_gpu, profile.uses_kernels, profile.host_lines,
            profile.speeds, profile.cpu_wait);
  }
};

std::map<std::string, int64_t> host_lines_of(const Rank& rank) {
  if (rank.trace[Kind::sample].empty()) return {};
  const Stacks& stacks = rank.trace.stacks;
  SampledTime sampled =
      sampled_time(rank.trace, rank.timeline->main_threads(),
                   std::array{rank.timeline->steady.window}, Sampled::outside_operators);
  // Every rank needs its backward pass and its update, so those lines cannot be moved.
  std::erase_if(sampled.all, [&](const auto& entry) {
    return is_in_autograd(stacks, entry.first) || is_in_optimizer(stacks, entry.first);
  });
  std::map<std::string, int64_t> lines;
  for (const SourcePlace& place : source_places(stacks, sampled.all))
    lines[source_text(stacks, place.line)] += place.cost;
  return lines;
}

class Check : public JobCheckOf<RankPart> {
 public:
  std::vector<Finding> finish() override {
    waits_.finish();
    const std::vector<Finding> in_collectives = late_for_collectives();
    const std::vector<Finding> in_messages = late_with_messages();
    if (in_collectives.empty() || in_messages.empty())
      return in_collectives.empty() ? in_messages : in_collectives;
    return in_messages[0].cost > in_collectives[0].cost ? in_messages : in_collectives;
  }

 private:
  [[nodiscard]] std::optional<RankPart> measure(const Rank& rank) const override {
    const StoredTrace& trace = rank.trace;
    const Timeline& timeline = *rank.timeline;
    RankCollectives collectives = find_collective_calls(trace);
    const std::vector<CollectiveCall>& calls = collectives.calls;
    if (calls.empty() && timeline.activity.communication == 0) return std::nullopt;
    const Profile profile{.activity = timeline.activity,
                          .host = trace.names[trace.processes.back().host],
                          .has_devices = !timeline.devices.empty(),
                          .has_gpu = works_on_a_gpu(rank),
                          .uses_kernels = !calls.empty() && calls[0].is_kernel,
                          .host_lines = host_lines_of(rank),
                          .speeds = measure_device_speeds(rank),
                          .cpu_wait = measure_cpu_wait(rank)};
    return RankPart{std::move(collectives), timeline.steady.window,
                    MessageWaits::measure(trace, timeline.steady.window), trace.job_size, profile};
  }

  void add(RankPart part) override {
    waits_.add(part.collectives, part.steady);
    messages_.add(part.collectives.rank, part.messages);
    job_size_ = std::max(job_size_, part.job_size);
    if (part.profile.cpu_wait) cpu_waits_.add(part.collectives.rank, *part.profile.cpu_wait);
    profiles_[part.collectives.rank] = std::move(part.profile);
  }

  // Returns the median of a measure over the other ranks.
  template <class Measure>
  [[nodiscard]] int64_t typical(const Profile& own, Measure measure) const {
    std::vector<int64_t> others;
    for (const auto& [rank, profile] : profiles_) {
      if (&profile != &own) others.push_back(measure(profile));
    }
    return others.empty() ? measure(own) : lower_median(std::move(others));
  }

  [[nodiscard]] std::vector<Finding> late_for_collectives() const {
    std::vector<std::pair<Member, CollectiveWaits::Blame>> blamed;
    std::ranges::copy(waits_.blame(), std::back_inserter(blamed));
    if (blamed.size() < 2) return {};
    std::ranges::stable_sort(blamed, std::greater(),
                             [](const auto& entry) { return entry.second.wait; });
    const double usual = blamed[(blamed.size() + 1) / 2].second.wait;
    // A wait that computation hides costs nothing.
    double exposed = 0;
    for (const auto& [rank, profile] : profiles_)
      exposed = std::max(exposed, static_cast<double>(profile.activity.exposed_communication));

    std::vector<Finding> found;
    for (const auto& [member, blame] :
         std::span(blamed).first(std::min(blamed.size(), most_stragglers))) {
      const Profile& profile = profiles_.at(member.first);
      const double lasting = blame.wait - blame.longest_wait;  // one hiccup makes no straggler
      if (lasting < standing_out * usual ||
          !is_significant(static_cast<int64_t>(lasting), profile.activity.length(),
                          Rule().least_share)) {
        continue;
      }
      found.push_back(
          word(member, static_cast<int64_t>(std::min(blame.wait, exposed)),
               fmt::format("It came last in {} of {} collectives, and the others waited {} for it, "
                           "mostly in {}.",
                           blame.times_last, waits_.steady_count(), readable_time(blame.wait),
                           short_name(waits_.costliest_for(member)))));
      if (waits_.sample_stride() > 1) found.back().evidence += " That is estimated from a sample.";
    }
    return found;
  }

  [[nodiscard]] std::vector<Finding> late_with_messages() const {
    const int64_t rank = messages_.latest_rank();
    if (rank == no_value || !profiles_.contains(rank)) return {};
    // One hiccup makes no straggler, and a wait that computation hides costs nothing.
    std::vector<int64_t> lasting;
    for (const auto& [other, times] : messages_.by_rank()) {
      if (other == rank || !profiles_.contains(other)) continue;
      lasting.push_back(std::min(times.in_messages - times.longest,
                                 profiles_.at(other).activity.exposed_communication));
    }
    if (lasting.empty()) return {};
    const int64_t usual = lower_median(std::move(lasting));
    const int64_t own = profiles_.at(rank).activity.exposed_communication;
    if (static_cast<double>(usual) <= standing_out * static_cast<double>(own)) return {};
    return {word({rank, no_value}, usual - own,
                 fmt::format("A typical rank waited {} for messages, and this one {}.",
                             time_text(usual), time_text(own)))};
  }

  [[nodiscard]] Finding word(Member member, int64_t cost, const std::string& evidence) const {
    const Profile& profile = profiles_.at(member.first);
    Finding finding{cost, fmt::format("rank {}", member.first), evidence, ""};
    if (member.second != no_value) {
      finding.where +=
          fmt::format(", {} {}", profile.uses_kernels ? "device" : "process", member.second);
    }
    if (!profile.host.empty()) finding.where += " on " + profile.host;
    // One of a rank's several devices is not replayed by itself.
    if (member.second == no_value) finding.job_fix = {.unawaited_ranks = {member.first}};
    finding.premise = "it keeps up with the others";
    explain(member, finding);
    if (job_size_ > std::ssize(profiles_)) {
      finding.evidence +=
          fmt::format(" Only {} of {} ranks were recorded.", profiles_.size(), job_size_);
    }
    return finding;
  }

  // Names the line in which the rank spent most more time than the others, if that explains much.
  // A rank that waits for a CPU is slow in every line, so that much of the time is not the line's.
  void name_line(const Profile& profile, Finding& finding) const {
    std::pair<int64_t, std::string> most;
    for (const auto& entry : profile.host_lines) {
      const int64_t usual = typical(profile, [&](const Profile& of) {
        return of.host_lines.contains(entry.first) ? of.host_lines.at(entry.first) : 0;
      });
      most = std::max(most, {entry.second - usual, entry.first});
    }
    const auto& [more, line] = most;
    if (line.empty() || more - extra_cpu_wait(profile) < finding.cost / 3) return;
    finding.key = finding.where;
    finding.where += ", at " + line;
    finding.evidence +=
        fmt::format(" It spent {} more in that line than a typical rank.", time_text(more));
    finding.advice =
        "Take that line's work out of the loop, move it to another thread, or spread it over the "
        "ranks.";
  }

  [[nodiscard]] int64_t typical_cpu_wait(const Profile& profile) const {
    return typical(profile, [](const Profile& of) { return of.cpu_wait ? of.cpu_wait->cost : 0; });
  }

  [[nodiscard]] int64_t extra_cpu_wait(const Profile& profile) const {
    if (!profile.cpu_wait) return 0;
    return std::max<int64_t>(profile.cpu_wait->cost - typical_cpu_wait(profile), 0);
  }

  // These two add what was measured to the evidence, and replace the advice if that is the cause.
  // If nothing was measured, they add a guess to the advice.
  void consider_cpus(int64_t rank, int64_t more_time, const char* guess, Finding& finding) const {
    const Profile& profile = profiles_.at(rank);
    if (!profile.cpu_wait) {
      finding.advice += guess;
      return;
    }
    // The cost exceeds the rank's extra time if the others are sometimes late too.
    const int64_t difference = more_time > 0 ? std::min(more_time, finding.cost) : finding.cost;
    if (extra_cpu_wait(profile) < difference / 10) {
      finding.evidence += " It waited for a CPU hardly longer than the others.";
      return;
    }
    finding.evidence +=
        fmt::format(" It waited {} for a CPU, against {} on a typical rank.",
                    time_text(profile.cpu_wait->cost), time_text(typical_cpu_wait(profile)));
    if (extra_cpu_wait(profile) < difference / 2) return;
    const WaitCause cause = cpu_waits_.cause(rank);
    if (!cause.evidence.empty()) finding.evidence += " " + cause.evidence;
    finding.advice = cause.advice.empty()
                         ? "Give it CPUs of its own; `-r counters` shows which threads waited."
                         : cause.advice;
  }

  void consider_clocks(Member member, int64_t more_computing, Finding& finding) const {
    const Profile& profile = profiles_.at(member.first);
    std::vector<DeviceSpeed> own = profile.speeds;
    if (profile.uses_kernels && member.second != no_value)
      std::erase_if(own, [&](const DeviceSpeed& speed) { return speed.device != member.second; });
    const auto slowest = std::ranges::min_element(own, {}, &DeviceSpeed::clock);
    std::vector<int64_t> clocks;
    for (const auto& [rank, other] : profiles_) {
      for (const DeviceSpeed& speed : other.speeds) {
        if (rank != member.first && !own.empty() && speed.model == slowest->model)
          clocks.push_back(std::max<int64_t>(static_cast<int64_t>(speed.clock()), 1));
      }
    }
    if (clocks.empty()) {
      finding.advice += " If shares are equal, check its device's clocks and temperature.";
      return;
    }
    const auto usual = static_cast<double>(lower_median(std::move(clocks)));
    const double lost =
        static_cast<double>(profile.activity.compute) * (1 - slowest->clock() / usual);
    const bool is_cause = lost >= static_cast<double>(more_computing) / 2;
    finding.evidence +=
        fmt::format(" Its device ran at {:.0f} MHz and the others' at {:.0f} MHz{}.",
                    slowest->clock(), usual, is_cause ? "" : ", which does not explain that");
    if (!is_cause) return;
    const Throttle reason = slowest->main_reason(usual);
    if (reason != Throttle::none) finding.evidence += " " + slowest->evidence_of(reason);
    finding.advice = advice_on(reason);
  }

  void explain(Member member, Finding& finding) const {
    const Profile& profile = profiles_.at(member.first);
    const auto computing = [](const Profile& of) { return of.activity.compute; };
    const auto otherwise = [](const Profile& of) {
      return of.activity.idle() + of.activity.memory;
    };
    const int64_t more_computing = computing(profile) - typical(profile, computing);
    const int64_t more_otherwise = otherwise(profile) - typical(profile, otherwise);
    const auto compare = [&](const char* what, auto measure) {
      finding.evidence +=
          fmt::format(" {} {}, against {} on a typical rank.", what, time_text(measure(profile)),
                      time_text(typical(profile, measure)));
    };
    const char* guess = " If shares are equal, check that it has cores of its own.";
    if (std::max(more_computing, more_otherwise) <= 0) {
      finding.advice =
          "Give it less of the work; `-r breakdown` and `-r idle` compare it with the others.";
      guess = "";
    } else if (more_computing > more_otherwise) {
      compare("It computed for", computing);
      finding.advice = profile.has_devices ? "Give it less of the work."
                                           : "Give it less of the work, such as shorter sequences.";
      if (profile.has_devices && (profile.has_gpu || !profile.cpu_wait)) {
        consider_clocks(member, more_computing, finding);
        return name_line(profile, finding);
      }
    } else if (profile.has_devices) {
      compare("Its device was idle or copying for", otherwise);
      finding.advice = "Its host is late: spread what only this rank does (input, logging).";
      guess = " If there is nothing, check that it has cores of its own.";
    } else if (profile.activity.compute > 0) {
      compare("It was outside operators and communication for", otherwise);
      finding.advice =
          "Look for what only this rank does between operators: loading input, logging, saving "
          "or sleeping.";
      guess = " If there is nothing, check that it has cores of its own.";
    } else {
      compare("It was outside communication for", otherwise);
      finding.advice = "Give it less of the work.";
    }
    consider_cpus(member.first, more_computing + more_otherwise, guess, finding);
    name_line(profile, finding);
  }

  CollectiveWaits waits_{most_collectives};
  MessageWaits messages_;
  CpuWaits cpu_waits_;
  std::map<int64_t, Profile> profiles_;
  int64_t job_size_ = 0;
};

void add_needs(Needs& needs) {
  add_collective_needs(needs);
  add_counter_needs(needs);
}

}  // namespace

const Rule straggler_rule{.name = "straggler",
                          .title = "One rank keeps the others waiting",
                          .add_needs = add_needs,
                          .start_job_check = start<Check>};

}  // namespace accelkit
