#include "replay/hidden_waits.h"

#include "analysis/operator_names.h"
#include "replay/ports.h"

namespace accelkit::replay {
namespace {

using Type = Action::Type;

constexpr Fields range_columns{Value::start, Value::duration, Ref::name, Ref::thread};

// A thread that is not waiting starts or ends an operator more often than this.
constexpr int64_t least_silence = 100'000;

// Gloo's thread may lose its core for this long between waking the main thread and ending its
// range.
constexpr int64_t longest_preemption = 10'000'000;

int64_t middle_of(Interval time) {
  return time.start + time.length() / 2;
}

// What one thread was doing at some instants, as far as its ranges tell.
class Observations {
 public:
  void ask_about(int64_t instant) { instants_.push_back(instant); }

  void prepare() {
    std::ranges::sort(instants_);
    last_change_.assign(instants_.size() + 1, no_value);
    next_change_.assign(instants_.size() + 1, all_time.end);
    is_computing_.resize(instants_.size());
  }

  void add_range(Interval time, bool computes) {
    const size_t first = index_of(time.start);
    const size_t last = index_of(time.end);
    last_change_[first] = std::max(last_change_[first], time.start);
    last_change_[last] = std::max(last_change_[last], time.end);
    next_change_[first] = std::min(next_change_[first], time.start);
    next_change_[last] = std::min(next_change_[last], time.end);
    if (computes) std::fill(is_computing_.begin() + first, is_computing_.begin() + last, true);
  }

  void finish() {
    for (size_t i = 1; i < last_change_.size(); ++i)
      last_change_[i] = std::max(last_change_[i], last_change_[i - 1]);
    for (size_t i = next_change_.size() - 1; i > 0; --i)
      next_change_[i - 1] = std::min(next_change_[i - 1], next_change_[i]);
  }

  // Returns when a range last began or ended, or the instant itself if none had.
  [[nodiscard]] int64_t silent_since(int64_t instant) const {
    const int64_t change = last_change_[index_of(instant)];
    return change == no_value ? instant : change;
  }

  // Returns the time in which the thread waited for an operation, which is empty if it did not.
  [[nodiscard]] Interval wait_for(Interval operation) const {
    const auto is_wait = [&](Interval silence, int64_t instant) {
      return silence.length() >= least_silence && !is_computing_[index_of(instant)];
    };
    const int64_t middle = middle_of(operation);
    const Interval earlier{silent_since(middle), next_change_[index_of(middle) + 1]};
    if (earlier.end < operation.end &&
        operation.end - earlier.end <= std::min(longest_preemption, earlier.length()) &&
        is_wait(earlier, middle))
      return earlier;
    const Interval last{silent_since(operation.end), operation.end};
    return is_wait(last, operation.end) ? last : Interval{};
  }

 private:
  [[nodiscard]] size_t index_of(int64_t time) const {
    return std::ranges::lower_bound(instants_, time) - instants_.begin();
  }

  std::vector<int64_t> instants_;
  std::vector<int64_t> last_change_;  // These two are by the first instant that is not earlier.
  std::vector<int64_t> next_change_;
  std::vector<bool> is_computing_;
};

// Gloo's operation is handed over by the last thing that the main thread did before it. That thread
// waited for it if it was silent, and in no operator, when the operation ended.
void add_gloo(const StoredTrace& trace, const HostLanes& lanes, const Events& calls,
              std::vector<Action>& actions) {
  const auto process_of = [&](RowIndex row) {
    return trace.threads[calls[Ref::thread][row]].process;
  };
  std::map<LaneId, Observations> by_lane;
  for (RowIndex row = 0; row < calls.size(); ++row) {
    Observations& seen = by_lane[lanes.of_process[process_of(row)]];
    seen.ask_about(calls.start(row));
    seen.ask_about(middle_of(work_time(calls, row)));
    seen.ask_about(work_time(calls, row).end);
  }
  for (auto& [lane, seen] : by_lane) seen.prepare();
  NameCache<bool> computes(trace.names,
                           [](const std::string& name) { return name.starts_with("aten::"); });
  trace[Kind::range].for_each_batch(range_columns, [&](const Events& ranges) {
    for (RowIndex row = 0; row < ranges.size(); ++row) {
      const auto seen = by_lane.find(lanes.of_thread[ranges[Ref::thread][row]]);
      if (seen != by_lane.end())
        seen->second.add_range(work_time(ranges, row), computes(ranges[Ref::name][row]));
    }
  });
  for (auto& [lane, seen] : by_lane) seen.finish();

  std::vector<Action> waits;
  for (RowIndex row = 0; row < calls.size(); ++row) {
    const Observations& seen = by_lane.at(lanes.of_process[process_of(row)]);
    const Interval time = work_time(calls, row);
    const int64_t handed_over = seen.silent_since(time.start);
    Action action{.call = {handed_over, handed_over},
                  .time = time,
                  .calls = &calls,
                  .row = row,
                  .thread = calls[Ref::thread][row],
                  .process = process_of(row),
                  .name = calls[Ref::name][row],
                  .stack = calls[Ref::stack].empty() ? 0 : calls[Ref::stack][row],
                  .type = Type::gloo_operation};
    actions.push_back(action);
    action.call = seen.wait_for(time);
    action.type = Type::gloo_wait;
    if (action.call.length() > 0) waits.push_back(action);
  }
  std::ranges::stable_sort(waits, {}, [](const Action& wait) { return wait.call.end; });
  actions.insert(actions.end(), waits.begin(), waits.end());
}

// Every batch has an action, so that the builder can tell how many lie between two slow ones.
void add_batches(const StoredTrace& trace, std::vector<Action>& actions) {
  NameCache<bool> is_batch(trace.names, waits_for_workers);
  const bool has_stacks = trace[Kind::range].fields().has(Ref::stack);
  const Fields columns = range_columns | (has_stacks ? Fields{Ref::stack} : Fields());
  trace[Kind::range].for_each_batch(columns, [&](const Events& ranges) {
    for (RowIndex row = 0; row < ranges.size(); ++row) {
      if (!is_batch(ranges[Ref::name][row])) continue;
      actions.push_back({.call = work_time(ranges, row),
                         .thread = ranges[Ref::thread][row],
                         .name = ranges[Ref::name][row],
                         .stack = has_stacks ? ranges[Ref::stack][row] : 0,
                         .type = Type::batch_wait});
    }
  });
}

}  // namespace

HiddenWaits::HiddenWaits(const StoredTrace& trace, const HostLanes& lanes) {
  const auto is_gloos = [](const std::string& name) { return name.starts_with("gloo:"); };
  if (trace.names.any_of(is_gloos)) {
    const Fields stack = trace[Kind::communication].fields() & Fields{Ref::stack};
    gloo_calls = select_events(trace, Kind::communication, communication_columns | stack,
                               [&](const Slice& slice, RowIndex row) {
                                 return is_gloos(slice.name(Kind::communication, row));
                               });
    add_gloo(trace, lanes, gloo_calls, actions);
  }
  if (trace.names.any_of(waits_for_workers)) add_batches(trace, actions);
  std::ranges::stable_sort(actions, {}, [](const Action& action) { return action.call.start; });
}

}  // namespace accelkit::replay
