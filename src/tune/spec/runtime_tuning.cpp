#include "tune/spec/runtime_tuning.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "place/placement.h"
#include "place/runtime.h"
#include "tune/journal/files.h"
#include "tune/trials/processes.h"

namespace accelkit::tune {
namespace {

// A preset stays in use, so it must be better with 99% confidence. It must also gain 2%, since less
// is not worth the risk that a preloaded library breaks the program.
constexpr double preset_confidence = 0.99;
constexpr double least_gain = 1.02;

using Words = std::vector<std::string>;

Words installed(const Words& names, const std::string& program) {
  Words words{"default"};
  std::ranges::copy_if(names, std::back_inserter(words),
                       [&](const std::string& name) { return place::is_installed(name, program); });
  return words;
}

// Returns the settings to search. The first value of each is the default.
std::vector<Parameter> settings_for(const std::string& program, int ranks, bool may_have_ranks) {
  const place::Machine machine = place::allowed_machine();
  const int cores = std::max<int>(1, std::ssize(place::usable_cores(machine)) / ranks);
  const int threads = std::max<int>(1, std::ssize(place::usable_cpus(machine)) / ranks);
  Words counts{"default"};
  for (const int count : as_set({1, cores / 8, cores / 4, cores / 2, cores * 3 / 4, threads})) {
    if (count > 0 && count != cores) counts.push_back(std::to_string(count));
  }
  const auto on_or_off = [](bool can_matter) {
    return can_matter ? Words{"true", "false"} : Words{"true"};
  };
  return {parameter_of("allocator",
                       installed({"tcmalloc", "jemalloc", "mimalloc", "glibc-retain"}, program)),
          parameter_of("openmp", installed({"intel", "llvm", "gnu"}, program)),
          parameter_of("threads", counts),
          parameter_of("smt", on_or_off(threads > cores)),
          parameter_of("cpu_bind", on_or_off(may_have_ranks || !machine.gpus.empty())),
          parameter_of("perf", {"false", "true"})};
}

std::string option_name(std::string name) {
  std::ranges::replace(name, '_', '-');
  return name;
}

Result try_default(Spec spec, Options options) {
  spec.measure.finals = 0;
  options.budget = 1;
  options.verbosity = Verbosity::quiet;
  return tune(spec, options);
}

bool has_sure_gain(const std::optional<Winner>& winner) {
  return winner && winner->gain && winner->gain->low > 1 && winner->gain->value >= least_gain;
}

// Measures two sets of settings against each other in new runs. Returns nothing unless the first is
// surely better.
std::optional<Estimate> gain_of(const Bindings& settings, const Bindings& over, Spec spec,
                                Options options) {
  const auto condition = [](const Bindings& words) {
    Words parts;
    for (const auto& [name, word] : words) parts.push_back(fmt::format("{} == '{}'", name, word));
    return join(parts, " and ");
  };
  for (Parameter& parameter : spec.parameters)
    parameter.values.assign(parameter.words.begin(), parameter.words.end());
  spec.constraints = {condition(settings) + " or " + condition(over)};
  spec.defaults = over;
  options.folder += "/pairs/" + checksum_of(spec.constraints[0]);
  options.budget = 2;
  const Result result = tune(spec, options);
  if (result.interrupt != 0) throw Interrupted{result.interrupt};
  const std::optional<Winner>& winner = result.cases[0].winner;
  return has_sure_gain(winner) ? winner->gain : std::nullopt;
}

}  // namespace

Spec runtime_spec(const Command& command, int ranks, Measure measure) {
  const auto own_run =
      std::ranges::adjacent_find(command, [](const std::string& word, const std::string& next) {
        return std::filesystem::path(word).filename() == "accelkit" && next == "run";
      });
  const std::string launcher = place::launcher_in(command);
  if (own_run == command.end() && !launcher.empty()) {
    throw UsageError(
        "the settings are each rank's, so put `run` inside the launcher: tune --runtime -- {} ... "
        "accelkit run -- PROGRAM",
        launcher);
  }
  if (own_run != command.end() && ranks > 0)
    throw UsageError("give -n to the `accelkit run` in the command");
  const auto rest = own_run == command.end() ? command.begin() : own_run + 2;
  const auto dashes = std::find(rest, command.end(), "--");
  const std::string program =
      own_run != command.end() && command.end() - dashes > 1 ? dashes[1] : command[0];

  Spec spec{.is_placed = false, .measure = std::move(measure)};
  spec.timeout = std::chrono::hours(24);
  spec.parameters =
      settings_for(program, std::max(1, ranks), ranks > 1 || own_run != command.end());
  for (auto word = command.begin(); word != rest; ++word) spec.command.push_back(literal(*word));
  if (rest == command.begin()) spec.command = {literal(own_executable()), "run"};
  if (ranks > 0) spec.command.push_back(fmt::format("--ranks={}", ranks));
  for (const Parameter& parameter : spec.parameters) {
    spec.command.push_back(fmt::format("--{}={{{}}}", option_name(parameter.name), parameter.name));
    spec.defaults[parameter.name] = parameter.words[0];
  }
  if (rest == command.begin()) spec.command.emplace_back("--");
  for (auto word = rest; word != command.end(); ++word) spec.command.push_back(literal(*word));
  return spec;
}

RuntimeResult tune_runtime(Spec spec, Options options) {
  Result first = try_default(spec, options);
  if (first.interrupt != 0) return {first, first.interrupt};
  const CaseResult& tried = first.cases[0];
  const Trial& standard =
      std::ranges::find(tried.tried, tried.default_point, &Contender::point)->verdict();
  if (!standard.ok())
    throw Error("with the default settings, the command {}; after mending it, add --retry",
                standard.detail);
  if (spec.measure.source == Measure::Source::wall) {
    // A preloaded library may make the program hang.
    spec.timeout = std::chrono::minutes(1) +
                   std::chrono::milliseconds(static_cast<int64_t>(20 * standard.median()));
  }
  if (options.resume == Resume::nothing) options.resume = Resume::all;
  RuntimeResult result{tune(spec, options)};
  result.search.is_resumed = first.is_resumed;
  result.search.new_trials += first.new_trials;
  result.interrupt = result.search.interrupt;
  const std::optional<Winner>& winner = result.search.cases[0].winner;
  if (!has_sure_gain(winner)) return result;
  try {
    // The winner may have settings that did not help it to win, so each is tried at its default.
    Bindings settings = words_of(spec, winner->point);
    for (const auto& [name, standard] : spec.defaults) {
      Bindings without = settings;
      without[name] = standard;
      if (without != settings && without != spec.defaults &&
          !gain_of(settings, without, spec, options))
        settings = without;
    }
    options.confidence = preset_confidence;
    const std::optional<Estimate> gain = gain_of(settings, spec.defaults, spec, options);
    if (!gain) return result;
    result.gain = *gain;
    for (const auto& [name, word] : settings) {
      if (word != spec.defaults.at(name)) result.settings.emplace_back(option_name(name), word);
    }
  } catch (const Interrupted& interrupted) {
    result.interrupt = interrupted.signal;
  }
  return result;
}

}  // namespace accelkit::tune
