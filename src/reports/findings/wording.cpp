#include "reports/findings/wording.h"

#include "analysis/operator_names.h"
#include "analysis/roofline/short_names.h"
#include "base/text.h"
#include "reports/findings/host_lines.h"

namespace accelkit {
namespace {

constexpr size_t longest_name = 48;
constexpr size_t most_names = 3;

bool holds_nearly_all(int64_t part, int64_t whole) {
  return static_cast<double>(part) >= 0.95 * static_cast<double>(whole);
}

// The line that waits for a DataLoader's workers says less than the line that keeps them busy.
StackCosts lines_of(const Rank& rank, const Account& account, std::span<const Place> places) {
  if (rank.trace.stacks.size() == 1) return {};
  const std::span<const Occasion> occasions = account.occasions.occasions();
  StackCosts costs;
  if (phase_marked_by(places[0].name) == Phase::data)
    costs = loader_lines(rank.trace, occasions, places[0].cost);
  if (!costs.empty()) return costs;
  return lines_during(rank.trace, rank.timeline->with_their_callers(account.launching_threads),
                      occasions);
}

}  // namespace

std::string in_a_row(std::vector<std::string> parts) {
  if (parts.size() < 2) return join(parts, "");
  const std::string last = parts.back();
  parts.pop_back();
  return join(parts, ", ") + " and " + last;
}

std::string at_lines(const TraceInfo& trace, const StackCosts& costs, int64_t whole) {
  const std::vector<SourcePlace> places = source_places(trace.stacks, costs);
  if (places.empty() || !is_worth_naming(places[0].cost, whole)) return "";
  return ", at " + list_places(trace.stacks, places, whole);
}

std::string short_name(const std::string& name) {
  const bool is_long = name.size() > longest_name;
  return clipped(printable(is_long ? short_kernel_name(name) : name), longest_name);
}

std::vector<Share> costliest_names(const TraceInfo& trace, std::span<const int64_t> time_by_name) {
  std::map<std::string, int64_t> merged;  // Templates of one kernel have the same short name.
  for (NameId name = 0; name < time_by_name.size(); ++name) {
    if (time_by_name[name] > 0) merged[short_name(trace.names[name])] += time_by_name[name];
  }
  std::vector<Share> shares;
  for (const auto& [name, time] : merged) shares.push_back({name, time});
  std::ranges::stable_sort(shares, std::greater(), &Share::cost);
  shares.resize(std::min(shares.size(), most_names));
  return shares;
}

std::string list_shares(std::span<const Share> shares, int64_t whole,
                        fmt::format_string<const std::string&, std::string> form) {
  if (!shares.empty() && holds_nearly_all(shares[0].cost, whole)) return shares[0].name;
  std::vector<std::string> parts;
  for (const auto& [name, cost] : shares) {
    if (parts.empty() || is_worth_naming(cost, whole))
      parts.push_back(fmt::format(form, name, time_text(cost)));
  }
  return in_a_row(parts);
}

std::string culprit_of(const Rank& rank, const Account& account) {
  const std::vector<Share> names = costliest_names(rank.trace, account.time_by_name);
  return names.empty() ? "graphs" : names[0].name;
}

std::string culprits_of(const Rank& rank, const Account& account) {
  return list_shares(costliest_names(rank.trace, account.time_by_name), account.time);
}

Finding finding_for(const Rank& rank, const Account& account, const std::string& subject,
                    std::span<const Place> places) {
  std::vector<Share> named;
  for (const Place& place : places) {
    if (!place.name.empty())
      named.push_back({clipped(printable(place.name), longest_name), place.cost});
  }
  Finding finding{.cost = account.time, .where = subject};
  if (!named.empty()) {
    // A subject that has shares of its own is set apart from the places' shares.
    finding.where +=
        (subject.ends_with("s)") ? "; in " : " in ") + list_shares(named, account.time);
  }
  finding.where += at_lines(rank.trace, lines_of(rank, account, places), account.time);
  if (rank.timeline->devices.size() > 1)
    finding.where += fmt::format(", on device {}", account.device);
  finding.key = places[0].name.empty() ? subject.substr(0, subject.find(" (")) : places[0].name;
  return finding;
}

Finding finding_for(const Rank& rank, const Account& account, const std::string& subject,
                    std::string evidence, std::string advice) {
  Finding finding = finding_for(rank, account, subject, places_of(rank, account));
  finding.evidence = std::move(evidence);
  finding.advice = std::move(advice);
  return finding;
}

std::string how_many(const Rank& rank, int64_t count, std::string_view one,
                     std::string_view several) {
  const int64_t steps = rank.timeline->steady.step_count();
  const bool is_per_step =
      rank.timeline->steady.basis == SteadyState::Basis::steps && steps > 1 && count >= steps - 1;
  return counted(count, one, several) +
         (is_per_step ? fmt::format(" ({} a {})", (count + steps / 2) / steps,
                                    rank.timeline->steady.steps.noun())
                      : "");
}

std::string copies_of(const Rank& rank, const Account& account) {
  std::string copies = how_many(rank, account.count, "copy", "copies");
  if (account.bytes == 0) return copies;
  return fmt::format(
      "{} of {}{}", copies,
      readable_bytes(static_cast<double>(account.bytes) / static_cast<double>(account.count)),
      account.count > 1 ? " on average" : "");
}

std::string rate_of(const Account& account) {
  if (account.bytes == 0 || account.work_time == 0) return "";
  return fmt::format(" at {}/s", readable_bytes(static_cast<double>(account.bytes) * 1e9 /
                                                static_cast<double>(account.work_time)));
}

bool uses_pytorch(const TraceInfo& trace) {
  return trace.names.any_of([](const std::string& name) {
    return name.starts_with("aten::") || name.find("at::native::") != std::string::npos;
  });
}

}  // namespace accelkit
