// Phrases that the rules on time share.
#pragma once

#include <fmt/core.h>

#include "base/units.h"
#include "reports/findings/rule.h"
#include "reports/findings/timeline.h"

namespace accelkit {

std::string time_text(int64_t nanoseconds);

// A kernel's or range's name, short enough for a sentence.
std::string short_name(const std::string& name);

// The call or command that the account was charged most for.
std::string culprit_of(const Rank& rank, const Account& account);

// What the host was in for most of an account's occasions: the innermost range, or else a call.
struct Surroundings {
  std::string name;  // empty if there is neither
  bool is_call = false;
};

Surroundings surroundings_of(const Rank& rank, const Account& account);

// "`subject` in `surroundings`, on device 1", as far as those are known and needed.
std::string place_of(const Rank& rank, const Account& account, const std::string& subject);

// "12 calls (3 a step)".
std::string how_many(const Rank& rank, int64_t count, std::string_view one,
                     std::string_view several);

// "12 copies of 4.00 kB on average".
std::string copies_of(const Rank& rank, const Account& account);

bool uses_pytorch(const Trace& trace);

// A Rule::check_rank for a rule that words one account.
template <Loss Lost, Finding (*Word)(const Rank&, const Account&), int64_t LeastCount = 1>
std::vector<Finding> check_account(const Rank& rank) {
  const Account& account = rank.timeline->lost_to(Lost);
  if (account.count < LeastCount || !rank.timeline->matters(account.time)) return {};
  return {Word(rank, account)};
}

}  // namespace accelkit
