// Phrases that the rules on time share.
#pragma once

#include <fmt/core.h>

#include "base/units.h"
#include "reports/findings/fixes.h"
#include "reports/findings/places.h"
#include "reports/findings/rule.h"
#include "reports/findings/source_places.h"
#include "reports/findings/timeline.h"
#include "reports/phases.h"

namespace accelkit {

inline constexpr const char* fused_optimizer_advice =
    "Create the optimizer with fused=True, which Adam, AdamW and SGD take, or torch.compile its "
    "step.";

// A kernel's or range's name, short enough for a sentence.
std::string short_name(const std::string& name);

// Returns "a", "a and b", or "a, b and c".
std::string in_a_row(std::vector<std::string> parts);

// A part of a finding's cost.
struct Share {
  std::string name;
  int64_t cost = 0;
};

inline bool is_worth_naming(int64_t part, int64_t whole) {
  return part >= whole / 20;
}

// The three costliest names, in order and shortened.
std::vector<Share> costliest_names(const TraceInfo& trace, std::span<const int64_t> time_by_name);

// Returns "a (30 ms) and b (12 ms)", or only "a" if that holds nearly all of the whole.
std::string list_shares(std::span<const Share> shares, int64_t whole,
                        fmt::format_string<const std::string&, std::string> form = "{} ({})");

// Returns ", at " and the costliest lines, or nothing if none holds a noticeable part of the whole.
std::string at_lines(const TraceInfo& trace, const StackCosts& costs, int64_t whole);

// The call or command that the account was charged most for.
std::string culprit_of(const Rank& rank, const Account& account);

// The calls or commands that the account was charged most for, each with its share.
std::string culprits_of(const Rank& rank, const Account& account);

// A finding with the account's cost, at "`subject` in forward (30 ms) and backward (12 ms)", and
// then at its lines.
Finding finding_for(const Rank& rank, const Account& account, const std::string& subject,
                    std::span<const Place> places);

// The same, for a rule whose advice does not depend on the places.
Finding finding_for(const Rank& rank, const Account& account, const std::string& subject,
                    std::string evidence, std::string advice);

// Returns a phrase such as "12 calls (3 a step)".
std::string how_many(const Rank& rank, int64_t count, std::string_view one,
                     std::string_view several);

// Returns a phrase such as "12 copies of 4.00 kB on average".
std::string copies_of(const Rank& rank, const Account& account);

// Returns a phrase such as " at 12.0 GB/s", or nothing if the sizes of the copies are not known.
std::string rate_of(const Account& account);

bool uses_pytorch(const TraceInfo& trace);

// A Rule::check_rank for a rule that words one account.
template <IdleReason Lost, Finding (*Word)(const Rank&, const Account&), int64_t LeastCount = 1>
std::vector<Finding> check_account(const Rank& rank) {
  const Account& account = rank.timeline->lost_to(Lost);
  if (account.count < LeastCount || !rank.timeline->matters(account.time)) return {};
  Finding finding = Word(rank, account);
  add_fix(rank, Lost, finding);
  return {finding};
}

}  // namespace accelkit
