#include "reports/findings/wording.h"

#include "base/text.h"
#include "trace/kernel_names.h"

namespace accelkit {
namespace {

constexpr size_t longest_name = 48;

std::vector<bool> launching_threads(const Rank& rank) {
  std::vector<bool> launches(rank.trace.threads.size());
  for (const auto& [device, lane] : rank.timeline->devices) {
    for (const DeviceCommand& command : lane) {
      if (command.call != no_row)
        launches[rank.trace[Kind::call][Ref::thread][command.call]] = true;
    }
  }
  return launches;
}

// Of the names whose events hold a good part of the occasions, the one that holds least else.
std::string_view tightest_around(const Rank& rank, Kind kind, const OverlapIndex& occasions) {
  struct Held {
    double inside = 0;
    double time = 0;
  };
  const Trace& trace = rank.trace;
  const Events& events = trace[kind];
  if (events.empty()) return {};
  const std::vector<bool> launches = launching_threads(rank);
  std::vector<Held> by_id(trace.names.size());
  for (RowIndex row = 0; row < events.size(); ++row) {
    if (!launches[events[Ref::thread][row]]) continue;
    const int64_t inside = occasions.length_in({events.start(row), events.end(row)});
    if (inside <= 0) continue;
    by_id[events[Ref::name][row]].inside += static_cast<double>(inside);
    by_id[events[Ref::name][row]].time += static_cast<double>(events.duration(row));
  }
  const Steps& steps = rank.timeline->steady.steps;
  std::map<std::string_view, Held> by_name;
  for (NameId name = 0; name < by_id.size(); ++name) {
    if (by_id[name].inside == 0) continue;
    const std::string_view text = without_call_ids(trace.names[name]);
    if (!steps.is_stand_in && without_number(text) == steps.name) continue;
    by_name[text].inside += by_id[name].inside;
    by_name[text].time += by_id[name].time;
  }

  std::string_view best;
  double best_fit = 0;
  for (const auto& [name, held] : by_name) {
    const bool holds_enough = held.inside >= 0.4 * static_cast<double>(occasions.length());
    if (holds_enough && held.inside / held.time > best_fit) {
      best = name;
      best_fit = held.inside / held.time;
    }
  }
  return best;
}

NameId costliest_name(const Account& account) {
  return static_cast<NameId>(std::ranges::max_element(account.time_by_name) -
                             account.time_by_name.begin());
}

// Of copies, only those of the kind that is named, or uploads might be placed in a download's call.
OverlapIndex occasions_of(const Account& account) {
  const NameId culprit = costliest_name(account);
  IntervalSet set;
  for (size_t i = 0; i < account.first_occasions.size(); ++i) {
    const bool is_named = account.their_copies.empty() || account.their_copies[i] == culprit;
    if (is_named && account.first_occasions[i].length() > 0) set.add(account.first_occasions[i]);
  }
  return OverlapIndex(std::move(set));
}

std::string on_device(const Rank& rank, const Account& account) {
  return rank.timeline->devices.size() > 1 ? fmt::format(", on device {}", account.device) : "";
}

}  // namespace

std::string time_text(int64_t nanoseconds) {
  return readable_time(static_cast<double>(nanoseconds));
}

std::string short_name(const std::string& name) {
  const bool is_long = name.size() > longest_name;
  return clipped(printable(is_long ? spell_kernel(name, KernelSpelling::base) : name),
                 longest_name);
}

std::string culprit_of(const Rank& rank, const Account& account) {
  const NameId name = costliest_name(account);
  return account.time_by_name[name] == 0 ? "graphs" : short_name(rank.trace.names[name]);
}

Surroundings surroundings_of(const Rank& rank, const Account& account) {
  const OverlapIndex occasions = occasions_of(account);
  std::string_view name = tightest_around(rank, Kind::range, occasions);
  const bool tries_calls = name.empty() && account.may_lie_in_calls;
  if (tries_calls) name = tightest_around(rank, Kind::call, occasions);
  return {clipped(printable(name), longest_name), tries_calls && !name.empty()};
}

std::string place_of(const Rank& rank, const Account& account, const std::string& subject) {
  const std::string around = surroundings_of(rank, account).name;

  return subject + (around.empty() ? "" : " in " + around) + on_device(rank, account);
}

std::string how_many(const Rank& rank, int64_t count, std::string_view one,
                     std::string_view several) {
  const int64_t steps = rank.timeline->steady.step_count();
  const bool is_per_step =
      rank.timeline->steady.basis == SteadyState::Basis::steps && steps > 1 && count >= steps - 1;
  return counted(count, one, several) +
         (is_per_step ? fmt::format(" ({} a step)", (count + steps / 2) / steps) : "");
}

std::string copies_of(const Rank& rank, const Account& account) {
  std::string copies = how_many(rank, account.count, "copy", "copies");
  if (account.bytes == 0) return copies;
  return fmt::format(
      "{} of {}{}", copies,
      readable_bytes(static_cast<double>(account.bytes) / static_cast<double>(account.count)),
      account.count > 1 ? " on average" : "");
}

bool uses_pytorch(const Trace& trace) {
  for (NameId name = 0; name < trace.names.size(); ++name) {
    const std::string& text = trace.names[name];
    if (text.starts_with("aten::") || text.find("at::native::") != std::string::npos) return true;
  }
  return false;
}

}  // namespace accelkit
