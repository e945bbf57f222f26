#include "reports/diff/source_costs.h"

#include "analysis/autograd.h"
#include "analysis/main_threads.h"
#include "analysis/work_totals.h"
#include "reports/findings/host_lines.h"
#include "reports/findings/wording.h"

namespace accelkit {
namespace {

using Sort = Subject::Sort;

constexpr const char* no_line = "(not known: outside recorded calls)";

// Adds the time in one window of a rank to a run's figures.
class SourceTally {
 public:
  SourceTally(const StoredTrace& trace, Interval window, double divisor, Figures& figures,
              ComparedLines& lines)
      : trace_(trace), window_(window), divisor_(divisor), figures_(figures), lines_(lines) {}

  void add_work() {
    const Stacks& stacks = trace_.stacks;
    for (const WorkTotal& total : work_totals(trace_, window_)) {
      const Cost cost{static_cast<double>(total.time), static_cast<double>(total.count)};
      const bool is_on_host = total.kind == Kind::range;
      if (is_on_host) add({Sort::host_operator, trace_.names[total.name]}, cost);
      const std::string module(stacks.top(stacks.up_to_module(total.stack)).module);
      if (!module.empty()) add({Sort::module, module}, cost);
      has_host_operators_ |= is_on_host;
      ComparedLine* line = line_of(total.stack);
      if (line == nullptr) continue;
      add({Sort::line, line->text()}, cost);
      line->work.insert(
          short_name(trace_.names[total.operator_name != 0 ? total.operator_name : total.name]));
      if (!module.empty()) line->work.insert(module);
    }
  }

  // Call this after add_work().
  void add_main_thread(const std::vector<bool>& threads) {
    const std::array occasion{Occasion{window_, static_cast<double>(window_.length())}};
    const LineTimes all = by_line(lines_during(trace_, threads, occasion));
    // The time of the host's operators is there already, with the backward pass at its forward
    // line.
    const LineTimes own =
        has_host_operators_
            ? by_line(sampled_time(trace_, threads, std::array{window_}, Sampled::outside_operators)
                          .all)
            : all;
    const Sort sort = trace_.has_any(device_work) ? Sort::host_line : Sort::line;
    for (const auto& [line, time] : own) {
      if (time > 0) add({sort, line}, {time, 0});
    }
    auto unknown = static_cast<double>(recorded_length(trace_, window_));
    for (const auto& [line, time] : all) unknown -= time;
    // Native code is not sampled, so its time between calls has no line.
    if (unknown < 1) return;
    lines_.try_emplace(no_line, ComparedLine{"", 0, no_line});
    add({sort, no_line}, {unknown, 0});
  }

 private:
  using LineTimes = std::map<std::string, double>;

  // A line also learns here which built-in functions it calls.
  LineTimes by_line(const StackCosts& costs) {
    const Stacks& stacks = trace_.stacks;
    LineTimes times;
    for (const auto& [stack, time] : costs) {
      ComparedLine* line = line_of(stack);
      if (line == nullptr) continue;
      times[line->text()] += time;
      const Frame& top = stacks.top(stack);
      if (top.file.empty() && stacks.caller(stack) == stacks.up_to_blamed(stack))
        line->work.emplace(top.function);
    }
    return times;
  }

  void add(const Subject& subject, Cost cost) {
    Cost& sum = figures_.costs[subject];
    sum.time += cost.time / divisor_;
    sum.count += cost.count / divisor_;
  }

  // Returns null if the stack has no line outside the framework.
  ComparedLine* line_of(StackId stack) {
    const StackId blamed = trace_.stacks.up_to_blamed(stack);
    if (blamed == 0) return nullptr;
    const Frame& frame = trace_.stacks.top(blamed);
    const ComparedLine line{std::string(frame.file), frame.line, std::string(frame.function)};
    return &lines_.try_emplace(line.text(), line).first->second;
  }

  const StoredTrace& trace_;
  Interval window_;
  double divisor_;
  Figures& figures_;
  ComparedLines& lines_;
  bool has_host_operators_ = false;
};

}  // namespace

void add_source_cost_needs(Needs& needs) {
  add_work_total_needs(needs);
  add_host_line_needs(needs);
}

void add_source_costs(const StoredTrace& trace, const SteadyState& steady, double ranks,
                      RunCosts& run) {
  const bool has_stacks = trace.stacks.size() > 1;
  if (!has_stacks && trace.has_any(device_work)) return;
  const std::vector<bool> threads =
      has_stacks ? find_main_threads(trace, steady.steps, find_backward_callers(trace))
                 : std::vector<bool>();
  const auto add = [&](Interval window, int64_t steps, Figures& figures) {
    SourceTally tally(trace, window, ranks * static_cast<double>(steps), figures, run.lines);
    tally.add_work();
    if (has_stacks && window.length() > 0) tally.add_main_thread(threads);
  };
  add(steady.window, 1, run.whole);
  if (steady.step_count() > 0) add(steady.time_of_steps(), steady.step_count(), run.per_step);
}

}  // namespace accelkit
