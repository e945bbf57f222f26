#include "analysis/repeated_calls.h"

#include <map>
#include <utility>

#include "analysis/operator_names.h"
#include "base/key_index.h"
#include "model/labels.h"
#include "model/slices.h"

namespace accelkit {
namespace {

constexpr size_t least_turns = 3;
constexpr Fields columns{Value::start, Value::duration, Ref::name,
                         Ref::thread,  Ref::stack,      Ref::phase};
constexpr std::array host_calls{Kind::call, Kind::communication};

// An outermost operator or call.
struct Action {
  Interval time;
  uint32_t thread;
  StackId stack;
  NameId name;
  Phase phase;
};

// Visits the actions of those kinds that have a stack, in order of start.
template <class Visit>
void for_each_action(const StoredTrace& trace, std::span<const Kind> kinds, Visit visit) {
  NameCache<bool> is_operator(trace.names, std::bind_front(does_operator_work, "PyTorch"));
  std::vector<int64_t> covered_to(trace.threads.size(), no_value);
  for_each_slice(trace, Needs().add(kinds, columns), [&](const Slice& slice) {
    for_each_by_start(slice, kinds, [&](Kind kind, RowIndex row) {
      const Events& events = slice[kind];
      const Action action{events.time(row), events[Ref::thread][row], events[Ref::stack][row],
                          events[Ref::name][row], static_cast<Phase>(events[Ref::phase][row])};
      if (action.time.start < covered_to[action.thread] || action.stack == 0) return;
      if (kind == Kind::range && !is_operator(action.name)) return;
      covered_to[action.thread] = action.time.end;
      // A backward pass bears the stacks of its forward pass, and a loader has loops of its own.
      if (action.phase != Phase::backward && action.phase != Phase::data) visit(action);
    });
  });
}

// For each stack, its part up to the outermost frame that `is_wanted` accepts, or 0.
template <class Test>
std::vector<StackId> up_to_outermost(const Stacks& stacks, Test is_wanted) {
  std::vector<StackId> parts(stacks.size());
  for (StackId stack = 1; stack < stacks.size(); ++stack) {
    parts[stack] = parts[stacks.caller(stack)];
    if (parts[stack] == 0 && is_wanted(stacks.top(stack))) parts[stack] = stack;
  }
  return parts;
}

// The calls of one outermost module on one thread. Only its operators are seen, so a call begins
// with one that follows something else. If nothing lies between the calls, the sign is instead that
// the first operator comes again.
struct ModuleCalls {
  std::vector<Interval> after_others;
  std::vector<Interval> at_repeats;
  StackId first_stack = 0;  // of the latest call
  int64_t operators = 0;

  void add(const Action& action, bool follows_other, StackId previous_stack) {
    if (follows_other) {
      after_others.push_back(action.time);
      first_stack = action.stack;
    }
    if (follows_other || (action.stack == first_stack && previous_stack != first_stack))
      at_repeats.push_back(action.time);
    after_others.back().end = at_repeats.back().end = action.time.end;
    ++operators;
  }

  // A first operator also comes again if the module loops over shared layers, but not this often.
  [[nodiscard]] const std::vector<Interval>& calls() const {
    constexpr size_t many_repeats = 16;
    const bool has_few = after_others.size() < least_turns ||
                         at_repeats.size() >= many_repeats * after_others.size();
    return has_few ? at_repeats : after_others;
  }
};

// Returns when the thread began each call of a function named "generate", if the module's stack is
// in one. Such a call prepares its prompt before the first token, and so opens with an operator
// that the tokens do not repeat.
std::vector<int64_t> prompts_of(const StoredTrace& trace, uint32_t thread, StackId of_module) {
  const Stacks& stacks = trace.stacks;
  const std::vector<StackId> generate_of =
      up_to_outermost(stacks, [](const Frame& frame) { return frame.function == "generate"; });
  if (generate_of[of_module] == 0) return {};
  std::vector<int64_t> prompts;
  StackId opener = 0;
  StackId previous = 0;
  for_each_action(trace, std::array{Kind::range}, [&](const Action& action) {
    if (action.thread != thread) return;
    const StackId before = std::exchange(previous, action.stack);
    const StackId call = generate_of[action.stack];
    if (call == 0 || before == action.stack) return;
    if (generate_of[before] == 0 || stacks.caller(generate_of[before]) != stacks.caller(call))
      opener = action.stack;
    else if (action.stack != opener || stacks.up_to_module(opener) != 0)
      return;
    prompts.push_back(action.time.start);
  });
  return prompts;
}

std::optional<RepeatedCalls> repeated_module(const StoredTrace& trace) {
  const Stacks& stacks = trace.stacks;
  const std::vector<StackId> module_of =
      up_to_outermost(stacks, [](const Frame& frame) { return !frame.module_class.empty(); });
  std::map<std::pair<uint32_t, std::string_view>, ModuleCalls> modules;
  std::vector<ModuleCalls*> current(trace.threads.size());
  std::vector<StackId> previous(trace.threads.size());
  const auto instance_of = [&](StackId stack) {
    return std::pair(stacks.caller(module_of[stack]), stacks.top(module_of[stack]).module);
  };
  for_each_action(trace, std::array{Kind::range}, [&](const Action& action) {
    const StackId before = std::exchange(previous[action.thread], action.stack);
    if (module_of[action.stack] == 0) return;
    const bool follows_other =
        module_of[before] == 0 || instance_of(before) != instance_of(action.stack);
    if (follows_other)
      current[action.thread] = &modules[{action.thread, instance_of(action.stack).second}];
    current[action.thread]->add(action, follows_other, before);
  });

  const auto weight = [](const auto& entry) {
    return entry.second.calls().size() < least_turns ? 0 : entry.second.operators;
  };
  const auto best = std::ranges::max_element(modules, {}, weight);
  if (best == modules.end() || weight(*best) == 0) return std::nullopt;
  const StackId stack = best->second.first_stack;
  return RepeatedCalls{.name = std::string(stacks.top(module_of[stack]).module_class),
                       .thread = best->first.first,
                       .is_module = true,
                       .turns = best->second.calls(),
                       .prompts = prompts_of(trace, best->first.first, stack)};
}

// The actions of one name that one stack makes on one thread.
struct Site {
  Action first;
  int64_t last_end = 0;
  size_t count = 0;
  // One line may make several calls, as mpi4py's allreduce() does, or loop over many. Those that
  // follow one another are one visit.
  size_t visits = 0;
  size_t last_visit = 0;
};

// A loop's body is the sites that occur once a turn, and its anchor is one of them.
struct LoopBody {
  Site anchor;
  size_t Site::* turns;
  size_t slack;  // Where the recording cuts a turn, some sites occur once more than the anchor.

  [[nodiscard]] bool has(const Site& site) const {
    return site.*turns >= anchor.*turns && site.*turns <= anchor.*turns + slack;
  }
};

bool lacks_part_of_run(const TraceInfo& trace) {
  return !trace.pauses.empty() || trace.chosen != all_time || trace.is_partial || trace.has_losses;
}

// The commonest count among the sites is the number of turns of the main loop.
std::optional<LoopBody> main_loop(std::span<const Site> sites, size_t Site::* turns, size_t slack) {
  const auto extent_of = [](const Site& site) {
    return Interval{site.first.time.start, site.last_end};
  };
  Interval longest;
  for (const Site& site : sites) {
    if (site.count >= least_turns && extent_of(site).length() > longest.length())
      longest = extent_of(site);
  }
  // The first turn may take most of the time, as when it compiles. The sites that follow that wait
  // then span little, but they last as long as the others.
  const auto is_lasting = [&](Interval extent) {
    return extent.length() >= longest.length() / 2 ||
           (extent.start < longest.end && extent.end >= longest.end);
  };
  std::map<std::pair<size_t, uint32_t>, std::vector<const Site*>> bodies;  // by count and thread
  for (const Site& site : sites) {
    if (site.*turns >= least_turns && is_lasting(extent_of(site)))
      bodies[{site.*turns, site.first.thread}].push_back(&site);
  }
  const auto largest = std::ranges::max_element(bodies, {}, [&](const auto& body) {
    const auto more = bodies.find({body.first.first + slack, body.first.second});
    return body.second.size() + (slack > 0 && more != bodies.end() ? more->second.size() : 0);
  });
  if (largest == bodies.end()) return std::nullopt;
  return LoopBody{*largest->second.front(), turns, slack};
}

// Divides a thread's actions into turns, one for each visit of the anchor. The sites that preceded
// the first visit and come again, such as those of an inner loop, lead up to each visit.
class TurnCutter {
 public:
  explicit TurnCutter(const LoopBody& body) : body_(body) {}

  void add(const Action& action, const Site& site, bool visits_anchor) {
    const Interval first_visit = body_.anchor.first.time;
    if (visits_anchor) {
      turns_.push_back(std::exchange(lead_, std::nullopt).value_or(Turn{action.time}));
    } else if (body_.has(site)) {
      // The body goes on, so what seemed to lead up to the next turn was part of this one.
      if (lead_ && !turns_.empty()) turns_.back().actions += lead_->actions;
      lead_.reset();
    } else if (!lead_ && site.first.time.start < first_visit.start &&
               site.last_end > first_visit.end) {
      lead_ = Turn{action.time};
    }
    if (site.*body_.turns < body_.anchor.*body_.turns || (!lead_ && turns_.empty())) return;
    Turn& turn = lead_ ? *lead_ : turns_.back();
    turn.time.end = action.time.end;
    ++turn.actions;
  }

  // If the recording began or ended inside the loop, its first or last turn may be only a part.
  [[nodiscard]] std::vector<Interval> whole_turns() const {
    std::span<const Turn> kept = turns_;
    if (body_.slack > 0 && kept.size() >= least_turns + 2) {
      const size_t least =
          std::ranges::min(kept.subspan(1, kept.size() - 2), {}, &Turn::actions).actions;
      if (kept.front().actions < least) kept = kept.subspan(1);
      if (kept.back().actions < least) kept = kept.first(kept.size() - 1);
    }
    std::vector<Interval> times;
    for (const Turn& turn : kept) times.push_back(turn.time);
    return times;
  }

 private:
  struct Turn {
    Interval time;
    size_t actions = 0;
  };

  const LoopBody& body_;
  std::vector<Turn> turns_;
  std::optional<Turn> lead_;
};

std::optional<RepeatedCalls> repeated_line(const StoredTrace& trace, std::span<const Kind> kinds) {
  const Stacks& stacks = trace.stacks;
  KeyIndex<uint32_t, 3> index;
  std::vector<Site> sites;
  const auto site_of = [&](const Action& action) -> Site& {
    const uint32_t number = index.index_of({action.thread, action.stack, action.name});
    return number == sites.size() ? sites.emplace_back(Site{action}) : sites[number];
  };
  // Only the user's own loops count: libraries have many that load and initialise a model.
  std::vector<bool> is_users(stacks.size());
  for (StackId stack = 1; stack < stacks.size(); ++stack) {
    const StackId user = stacks.up_to_user(stack);
    is_users[stack] =
        user == stacks.up_to_non_framework(stack) && stacks.top(user).file.ends_with(".py");
  }
  if (std::ranges::count(is_users, true) == 0) return std::nullopt;
  std::vector<std::pair<StackId, size_t>> visit_of_thread(trace.threads.size());
  const auto begins_visit = [&](const Action& action, Site& site) {
    auto& [stack, visit] = visit_of_thread[action.thread];
    visit += std::exchange(stack, action.stack) != action.stack ? 1 : 0;
    return std::exchange(site.last_visit, visit) != visit;
  };
  for_each_action(trace, kinds, [&](const Action& action) {
    if (!is_users[action.stack]) return;
    Site& site = site_of(action);
    site.last_end = action.time.end;
    ++site.count;
    site.visits += begins_visit(action, site) ? 1 : 0;
  });
  // A loop of a single line is visited only once.
  const size_t slack = lacks_part_of_run(trace) ? 1 : 0;
  const std::optional<LoopBody> by_visits = main_loop(sites, &Site::visits, slack);
  const std::optional<LoopBody> body =
      by_visits ? by_visits : main_loop(sites, &Site::count, slack);
  if (!body) return std::nullopt;

  const Action& first = body->anchor.first;
  TurnCutter cutter(*body);
  visit_of_thread[first.thread].first = 0;
  for_each_action(trace, kinds, [&](const Action& action) {
    if (!is_users[action.stack] || action.thread != first.thread) return;
    Site& site = site_of(action);
    const bool is_visit = begins_visit(action, site) || !by_visits;
    cutter.add(action, site, is_visit && action.stack == first.stack && action.name == first.name);
  });
  return RepeatedCalls{.name = frame_text(stacks.top(stacks.up_to_user(first.stack))),
                       .thread = first.thread,
                       .turns = cutter.whole_turns()};
}

}  // namespace

void RepeatedCalls::add_needs(Needs& needs) {
  needs.add(Kind::range, columns).add(host_calls, columns);
}

std::optional<RepeatedCalls> find_repeated_calls(const StoredTrace& trace) {
  if (trace.stacks.size() == 1) return std::nullopt;
  std::optional<RepeatedCalls> found = repeated_module(trace);
  if (!found) found = repeated_line(trace, std::array{Kind::range});
  if (!found) found = repeated_line(trace, host_calls);
  return found;
}

}  // namespace accelkit
