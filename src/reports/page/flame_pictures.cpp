#include "reports/page/flame_pictures.h"

#include <fmt/core.h>

#include "reports/findings/host_lines.h"
#include "reports/held_memory/holders.h"
#include "reports/page/shown_names.h"
#include "reports/page/tones.h"

namespace accelkit {
namespace {

// Layers that differ only in a number share a name, so that a model's repeated blocks add up.
std::vector<std::string> shown_modules(const Stacks& stacks, StackId stack) {
  std::vector<std::string> modules;
  for (stack = stacks.up_to_module(stack); stack != 0;
       stack = stacks.up_to_module(stacks.caller(stack))) {
    const Frame& frame = stacks.top(stack);
    const bool has_path = !frame.module.empty() && !frame.module.starts_with(frame.module_class);
    modules.push_back(shown_text(
        has_path ? fmt::format("{} ({})", without_numbers(frame.module), frame.module_class)
                 : std::string(frame.module_class)));
  }
  std::ranges::reverse(modules);
  return modules;
}

// A stack ends in the function that its last line called, which may be a sleep or a wait.
void add_host_time(const Stacks& stacks, const StackCosts& costs, CallTree& tree) {
  for (const auto& [stack, time] : costs) {
    if (stack == 0 || time <= 0) continue;
    size_t node = tree.descend(CallTree::root, shown_lines(stacks, stack), Tone::code);
    if (stacks.up_to_non_framework(stack) != stack)
      node = tree.child(node, shown_text(frame_text(stacks.top(stack))), Tone::call);
    tree.add(node, time);
  }
}

StackCosts time_in_loaders(const StoredTrace& trace, std::vector<bool> main_threads,
                           Interval window) {
  main_threads.flip();
  StackCosts costs = summed_sampled_time(trace, main_threads, window).all;
  std::erase_if(costs, [&](const auto& entry) { return !is_in_loader(trace.stacks, entry.first); });
  return costs;
}

}  // namespace

Input::Merge FlamePictures::scan(const StoredTrace& trace, const Timeline& timeline) {
  std::vector<ClassedWork> work;
  for (size_t i = 0; i < timeline.work.size(); ++i)
    work.push_back({timeline.work[i], tone_of(timeline.operators.of(i).work_class)});
  StackCosts on_host;
  StackCosts in_loaders;
  if (const Interval window = timeline.steady.window;
      trace.stacks.size() > 1 && window.length() > 0) {
    const std::vector<bool> threads = timeline.main_threads();
    on_host = lines_during(trace, threads,
                           std::array{Occasion{window, static_cast<double>(window.length())}});
    in_loaders = time_in_loaders(trace, threads, window);
  }
  return [this, &trace, work = std::move(work), on_host = std::move(on_host),
          in_loaders = std::move(in_loaders), steps = timeline.steady.step_count(),
          noun = std::string(timeline.steady.steps.noun())] {
    ++ranks_;
    steps_ += steps;
    step_noun_ = noun;
    all_have_steps_ &= steps > 0;
    has_devices_ |= trace.has_any(device_work);
    add_work(trace, work);
    add_host_time(trace.stacks, on_host, main_thread_);
    add_host_time(trace.stacks, in_loaders, loaders_);
  };
}

void FlamePictures::add_work(const TraceInfo& trace, std::span<const ClassedWork> work) {
  std::map<std::pair<Kind, NameId>, std::string> names;
  for (const auto& [total, tone] : work) {
    const auto [name, is_new] = names.try_emplace({total.kind, total.name});
    if (is_new) name->second = shown_name(total.kind, trace.names[total.name], shortens_kernels_);
    std::vector<std::string> ending;
    if (total.operator_name != 0 && total.kind != Kind::range)
      ending.push_back(shown_text(trace.names[total.operator_name]));
    ending.push_back(name->second);

    const auto add = [&](CallTree& tree, const std::vector<std::string>& places) {
      size_t node = CallTree::root;
      if (total.phase != Phase::other)
        node = tree.child(node, std::string(phases[static_cast<size_t>(total.phase)]), Tone::range);
      node = tree.descend(tree.descend(node, places, Tone::code), ending, tone);
      tree.add(node, static_cast<double>(total.time));
      return !places.empty();
    };
    has_lines_ |= add(by_line_, shown_lines(trace.stacks, total.stack));
    has_modules_ |= add(by_module_, shown_modules(trace.stacks, total.stack));
  }
}

void FlamePictures::finish(Page& page) const {
  const std::string basis =
      (all_have_steps_ ? "an average " + step_noun_ + " of the steady state" : "the steady state") +
      (ranks_ > 1 ? ", on an average rank" : "");
  const std::string work = has_devices_ ? "Device time" : "Operators' time";
  FlameGraphs flames;
  const auto add = [&](const CallTree& tree, const std::string& title, const std::string& what) {
    if (tree.empty()) return;
    flames.graphs.push_back({title, fmt::format("{} in {}.", what, basis),
                             tree.layout(static_cast<double>(all_have_steps_ ? steps_ : ranks_))});
  };
  add(by_line_, has_lines_ ? work + " by line" : work, work);
  if (has_modules_) add(by_module_, work + " by module", work);
  add(main_thread_, "Host time by line", "Where the main thread was");
  add(loaders_, "DataLoader workers", "The time of all workers together");
  if (!flames.graphs.empty()) page.insert(page.end(), {SectionTitle{"Flame graph"}, flames});
}

}  // namespace accelkit
