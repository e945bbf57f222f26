#include "reports/findings/host_lines.h"

#include "analysis/exposed_time.h"
#include "analysis/operator_names.h"
#include "model/slices.h"
#include "reports/findings/cost_index.h"

namespace accelkit {
namespace {

constexpr Fields columns{Value::start, Value::duration, Ref::thread, Ref::stack};
constexpr std::array exact_kinds{Kind::call, Kind::communication, Kind::range};

Needs needs_of(Kind kind) {
  return Needs().add(
      kind, columns | (kind == Kind::sample ? Fields{Value::cpu_time} : Fields{Ref::name}));
}

using Accepts = std::function<bool(const Events&, RowIndex)>;

// Returns the cost that lies in the accepted events, by their stacks. Their times go to `covered`.
StackCosts costs_in(const StoredTrace& trace, Kind kind, std::span<const Occasion> occasions,
                    const Accepts& accepts, IntervalSet& covered) {
  const CostIndex index(occasions);
  StackCosts costs;
  std::vector<RunningUnion> by_thread(trace.threads.size());  // A nested event adds nothing.
  // Millions of samples may follow one another without a gap, so they are joined as they come.
  std::vector<Interval> runs(trace.threads.size());
  for_each_slice(trace, needs_of(kind), [&](const Slice& slice) {
    const Events& events = slice[kind];
    index.for_each_with_cost(events, [&](RowIndex row) {
      if (events[Ref::stack][row] == 0 || !accepts(events, row)) return;
      const Interval part = by_thread[events[Ref::thread][row]].add(events.time(row));
      if (part.length() <= 0) return;
      costs[events[Ref::stack][row]] += index.cost_in(part);
      Interval& run = runs[events[Ref::thread][row]];
      if (run.end != part.start) {
        if (run.length() > 0) covered.add(run);
        run.start = part.start;
      }
      run.end = part.end;
    });
  });
  for (const Interval run : runs) {
    if (run.length() > 0) covered.add(run);
  }
  covered.normalize();
  return costs;
}

// Several threads may hold the same instant, so the parts are scaled to the cost that there is.
void add_scaled(const StackCosts& parts, double whole, StackCosts& sum) {
  double total = 0;
  for (const auto& [stack, cost] : parts) total += cost;
  for (const auto& [stack, cost] : parts) sum[stack] += total > 0 ? cost * whole / total : 0;
}

bool has_frame_in(const Stacks& stacks, StackId stack, std::string_view file) {
  while (stack != 0 && !stacks.top(stack).file.ends_with(file)) stack = stacks.caller(stack);
  return stack != 0;
}

// Tests the framework's frames above the innermost line of the user's or of a library.
template <class Predicate>
bool ends_in_framework(const Stacks& stacks, StackId stack, Predicate holds) {
  for (const StackId end = stacks.up_to_non_framework(stack); stack != end;
       stack = stacks.caller(stack)) {
    if (holds(stacks.top(stack))) return true;
  }
  return false;
}

// A thread that competes for a core still gets more than a tenth of one.
bool is_waiting(const Slice& slice, RowIndex row) {
  const Events& samples = slice[Kind::sample];
  if (const int64_t running = samples[Value::cpu_time][row]; running != no_value)
    return running < samples.duration(row) / 10;
  constexpr std::array<std::string_view, 4> waits{"sleep", "acquire", "poll", "select"};
  const Frame& top = slice.stacks.top(samples[Ref::stack][row]);
  return top.file.empty() && std::ranges::any_of(waits, [&](std::string_view wait) {
           return top.function.find(wait) != std::string_view::npos;
         });
}

}  // namespace

void add_host_line_needs(Needs& needs) {
  for (const Kind kind : exact_kinds) needs.add(needs_of(kind));
  needs.add(needs_of(Kind::sample));
}

StackCosts lines_during(const StoredTrace& trace, const std::vector<bool>& threads,
                        std::span<const Occasion> occasions) {
  NameCache<bool> is_operator(trace.names, std::bind_front(does_operator_work, "PyTorch"));
  std::vector<Occasion> left(occasions.begin(), occasions.end());
  StackCosts costs;
  for (const Kind kind : {Kind::call, Kind::communication, Kind::range, Kind::sample}) {
    const auto accepts = [&](const Events& events, RowIndex row) {
      return threads[events[Ref::thread][row]] &&
             (kind != Kind::range || is_operator(events[Ref::name][row]));
    };
    IntervalSet covered;
    const StackCosts parts = costs_in(trace, kind, left, accepts, covered);
    add_scaled(parts, take(left, covered), costs);
  }
  return costs;
}

StackCosts loader_lines(const StoredTrace& trace, std::span<const Occasion> occasions,
                        int64_t cost) {
  const auto makes_a_batch = [&](const Events& samples, RowIndex row) {
    return has_frame_in(trace.stacks, samples[Ref::stack][row], "torch/utils/data/_utils/fetch.py");
  };
  IntervalSet covered;
  StackCosts costs;
  add_scaled(costs_in(trace, Kind::sample, occasions, makes_a_batch, covered),
             static_cast<double>(cost), costs);
  return costs;
}

bool is_in_loader(const Stacks& stacks, StackId stack) {
  // Only a forked worker has the frames of the process that started it.
  return has_frame_in(stacks, stack, "torch/utils/data/dataloader.py") ||
         has_frame_in(stacks, stack, "torch/utils/data/_utils/worker.py");
}

bool is_in_autograd(const Stacks& stacks, StackId stack) {
  return ends_in_framework(stacks, stack, [](const Frame& frame) {
    return frame.file.find("torch/autograd/") != std::string::npos;
  });
}

bool is_in_optimizer(const Stacks& stacks, StackId stack) {
  return ends_in_framework(stacks, stack, [](const Frame& frame) {
    return frame.file.ends_with("torch/optim/optimizer.py");
  });
}

// Each of PyTorch's optimizers names its updates so, beside a _fused_ one if it has that.
bool is_in_unfused_update(const Stacks& stacks, StackId stack) {
  return ends_in_framework(stacks, stack, [](const Frame& frame) {
    return frame.function.starts_with("_single_tensor_") ||
           frame.function.starts_with("_multi_tensor_");
  });
}

SampledTime sampled_time(const StoredTrace& trace, const std::vector<bool>& threads,
                         std::span<const Interval> windows, Sampled where) {
  struct Sample {
    StackId stack;
    double part_in_windows;
    bool is_waiting;
  };
  SampledTime times;
  ExposedTime<Sample> sweep(all_time, [&](const Sample& sample, int64_t exposed) {
    const double time = sample.part_in_windows * static_cast<double>(exposed);
    if (time > 0) times.all[sample.stack] += time;
    if (time > 0 && sample.is_waiting) times.waiting[sample.stack] += time;
  });
  const OverlapIndex inside{IntervalSet(windows)};
  NameCache<bool> covers(trace.names, [&](const std::string& range) {
    return does_operator_work("PyTorch", range) ||
           (where == Sampled::outside_loaders && fetches_a_batch(range));
  });
  Needs needs = needs_of(Kind::sample);
  if (where != Sampled::everywhere) add_host_line_needs(needs);
  constexpr std::array kinds{Kind::call, Kind::communication, Kind::range, Kind::sample};
  for_each_slice(trace, needs, [&](const Slice& slice) {
    for_each_by_start(slice, kinds, [&](Kind kind, RowIndex row) {
      const Events& events = slice[kind];
      const Interval time = events.time(row);
      // Gloo communicates on threads of its own, while the main thread waits for it.
      if (time.length() <= 0 || (!threads[events[Ref::thread][row]] && kind != Kind::communication))
        return;
      if (kind == Kind::sample) {
        const double part =
            static_cast<double>(inside.length_in(time)) / static_cast<double>(time.length());
        sweep.add({events[Ref::stack][row], part, is_waiting(slice, row)}, time);
      } else if (kind != Kind::range || covers(events[Ref::name][row])) {
        sweep.add_cover(time);
      }
    });
  });
  sweep.finish();
  return times;
}

SampledTime summed_sampled_time(const StoredTrace& trace, const std::vector<bool>& threads,
                                Interval window) {
  SampledTime times;
  for_each_slice(trace, needs_of(Kind::sample), [&](const Slice& slice) {
    const Events& samples = slice[Kind::sample];
    for (const RowIndex row : slice.rows(Kind::sample)) {
      const auto time = static_cast<double>(overlap_length(samples.time(row), window));
      if (time <= 0 || !threads[samples[Ref::thread][row]]) continue;
      times.all[samples[Ref::stack][row]] += time;
      if (is_waiting(slice, row)) times.waiting[samples[Ref::stack][row]] += time;
    }
  });
  return times;
}

}  // namespace accelkit
