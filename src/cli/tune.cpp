#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/decimal_point.h"
#include "base/error.h"
#include "base/message.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/destination.h"
#include "cli/failure.h"
#include "cli/program.h"
#include "cli/run_options.h"
#include "tune/journal/files.h"
#include "tune/kernel/set_up.h"
#include "tune/kernel/worker.h"
#include "tune/results/loadable.h"
#include "tune/results/results.h"
#include "tune/spec/runtime_tuning.h"
#include "tune/trials/launches.h"
#include "tune/trials/rank_agent.h"

namespace accelkit {
namespace {

using tune::Options;
using tune::Result;
using tune::Spec;

constexpr size_t runtime_budget = 30;
constexpr size_t budget_with_time_limit = 100'000;

void save_results(const Spec& spec, const Result& result, const std::string& folder,
                  bool guard_formulas = true) {
  if (result.cases.empty()) return;  // It was interrupted at its start, and the old files stand.
  const Format csv{.layout = Layout::csv, .guard_formulas = guard_formulas, .keep_bytes = true};
  write_document(tune::all_results(spec, result), {Destination::Kind::file, folder + "/result.csv"},
                 csv);
  write_document(tune::best_results(spec, result),
                 {Destination::Kind::file, folder + "/best_result.csv"}, csv);
  tune::save_loadable_results(spec, result, folder);
  write_page(tune::result_page(spec, result), subject_of(folder),
             {Destination::Kind::file, folder + "/result.html"});
}

int tell_interrupted(int signal_number) {
  tell("interrupted; the same command goes on from here");
  return -signal_number;
}

void tell_what_ran(const Result& result, const Options& options) {
  if (result.is_resumed && options.verbosity != tune::Verbosity::quiet)
    tell(tune::what_ran_now(result));
}

int tune_spec(const Spec& spec, const Options& options, Format format) {
  format.keep_bytes = isatty(STDOUT_FILENO) == 0;
  for (const std::string& warning : spec.cases.warnings) tell(warning);
  const Result result = tune::tune(spec, options);
  save_results(spec, result, options.folder, format.guard_formulas);
  if (result.interrupt != 0) return tell_interrupted(result.interrupt);
  if (format.layout == Layout::html) {
    write_page(tune::result_page(spec, result), subject_of(options.folder), {});
  } else {
    write_document(
        format.is_for_people() ? tune::summary(spec, result) : tune::best_results(spec, result), {},
        format);
  }
  if (!format.is_for_people()) {
    tell_what_ran(result, options);
    if (std::ranges::any_of(result.cases, &tune::CaseResult::is_search_incomplete))
      tell(std::string(tune::incomplete_search_note));
  }
  const bool has_winners = std::ranges::all_of(
      result.cases, [](const tune::CaseResult& one) { return one.winner.has_value(); });
  if (options.verbosity != tune::Verbosity::quiet || !has_winners) {
    tell(fmt::format("every trial is in {}/result.csv, and drawn in result.html{}", options.folder,
                     has_winners ? "" : "; --retry runs again those that gave no result"));
  }
  return has_winners && (!result.cover || result.cover->is_complete()) ? 0 : 1;
}

std::string preset_text(const tune::RuntimeResult& result) {
  std::string text = fmt::format("# Measured {:.2f}x better than the defaults of `accelkit run`.\n",
                                 result.gain.value);
  for (const auto& [name, word] : result.settings) {
    const bool is_bare = word == "true" || word == "false" || parse_count(word);
    text += fmt::format("{} = {}\n", name, is_bare ? word : json_string(word));
  }
  return text;
}

int find_preset(const Spec& spec, const Options& options) {
  const tune::RuntimeResult result = tune::tune_runtime(spec, options);
  save_results(spec, result.search, options.folder);
  if (result.interrupt != 0) return tell_interrupted(result.interrupt);
  tell_what_ran(result.search, options);
  const tune::CaseResult& search = result.search.cases[0];
  const std::string preset = options.folder + "/preset.toml";
  if (result.settings.empty()) {
    std::filesystem::remove(preset);
    print(
        fmt::format("No gain: none of {} settings beats the defaults by more than noise, so no "
                    "preset is written.\n",
                    search.tried.size()));
    return 0;
  }
  tune::write_file(preset, preset_text(result));
  std::vector<std::string> words;
  for (const auto& [name, word] : result.settings)
    words.push_back(fmt::format("--{}={}", name, word));
  print(
      fmt::format("{} is {:.2f}x better than the defaults ({:.2f} to {:.2f}); the program's "
                  "results are unverified.\n"
                  "To use it: accelkit run --preset {} -- ...\n",
                  join(words, " "), result.gain.value, result.gain.low, result.gain.high,
                  printable(shell_quoted(preset))));
  return 0;
}

std::chrono::nanoseconds parse_time_limit(const std::string& text) {
  const std::chrono::nanoseconds time(parse_nanoseconds(parse_count(text) ? text + 's' : text));
  if (time < std::chrono::milliseconds(1))
    throw UsageError("--time takes a time such as 90s or 10min");
  return time;
}

// The command line's limits replace those of the spec.
void set_limits(const Spec& spec, Options& options) {
  if (options.budget > 0) return;
  if (!options.time_limit) {
    options.time_limit = spec.time_limit;
    options.budget = spec.budget.value_or(0);
  }
  if (options.budget == 0)
    options.budget = options.time_limit ? budget_with_time_limit : Options().budget;
}

int print_header() {
  const InputFile file(tune::own_folder("include") + "/accelkit/trials.h");
  print(file.head(file.size()));
  return 0;
}

std::string default_folder(const std::string& name) {
  return std::filesystem::path(name).stem().native() + ".tune";
}

}  // namespace

int tune_command(const Arguments& arguments) {
  using Text = const std::string&;
  if (arguments.size() == 2 && arguments[0] == "--agent") tune::act_as_agent(arguments[1]);
  if (arguments.size() == 3 && arguments[0] == tune::worker_option) {
    tune::kernel::serve_trials(arguments[1], arguments[2]);
    return 0;
  }
  Options options{.budget = 0};
  Format format;
  bool is_runtime = false;
  bool prints_header = false;
  int ranks = 0;
  tune::Measure measure{.warmup = 0, .repeats = 2};
  const auto set = [](auto& option, auto value) {
    return [&option, value](Text) { option = value; };
  };
  const CommandLine command_line{
      "accelkit tune [OPTIONS] SPEC.toml\naccelkit tune --runtime [OPTIONS] -- COMMAND...",
      "Searches a program's parameters for the fastest that give a right result. The same command\n"
      "goes on after an interruption. With --runtime it searches the settings of `run`, and writes "
      "a preset.",
      {{'b', "budget", "N", "trials for each case (100; with --runtime, 30)",
        [&](Text text) { options.budget = parse_positive("budget", text); }},
       {0, "time", "TIME", "end after about this long, as in 90s or 10min",
        [&](Text text) { options.time_limit = parse_time_limit(text); }},
       {'o', "output", "FOLDER", "for the journal and the results (SPEC.tune)",
        store(options.folder)},
       format_option(format),
       {0, "seed", "N", "of the search's random choices (1)",
        [&](Text text) {
          if (!parse_count(text))
            throw UsageError("--seed takes a number from 0 to {}, not '{}'", INT32_MAX, text);
          options.seed = *parse_count(text);
        }},
       {0, "random", nullptr, "search at random, as a baseline",
        set(options.strategy, tune::Strategy::random)},
       {'j', "jobs", "N", "run this many trials side by side, under srun",
        [&](Text text) { options.jobs = parse_positive("jobs", text); }},
       {0, "cover", "N", "also find at most N configurations for all cases",
        [&](Text text) { options.cover = parse_positive("cover", text); }},
       {0, "retry", nullptr, "run again the trials that gave no result",
        set(options.resume, tune::Resume::retrying)},
       {0, "restart", nullptr, "move the earlier trials aside, and start anew",
        set(options.resume, tune::Resume::nothing)},
       {0, "accept-changes", nullptr, "keep the earlier trials, although something has changed",
        store(options.accepts_changes)},
       {'v', "verbose", nullptr, "print a line for each trial",
        set(options.verbosity, tune::Verbosity::lines)},
       {'q', "quiet", nullptr, "print only the result",
        set(options.verbosity, tune::Verbosity::quiet)},
       {0, "header", nullptr, "print the C header for programs that stay alive",
        store(prints_header)},
       {0, "runtime", nullptr, "search allocator, OpenMP, threads, SMT and binding",
        store(is_runtime)},
       {'n', "ranks", "N", "with --runtime: start this many ranks",
        [&](Text text) { ranks = parse_positive("ranks", text); }},
       {0, "pattern", "REGEX", "with --runtime: compare a number that it prints",
        store(measure.what)},
       {0, "maximize", nullptr, "with --pattern: more is better", store(measure.maximize)}},
      std::ranges::count(arguments, "--runtime") > 0};
  const Arguments operands = parse(command_line, arguments);
  if (prints_header) return print_header();
  if (operands.empty() || (!is_runtime && operands.size() > 1))
    throw UsageError("tune needs one spec, or --runtime and a program: accelkit tune SPEC.toml");
  if (options.folder.empty()) options.folder = default_folder(operands.front());
  if (is_runtime && options.time_limit)
    throw UsageError("--time goes with a spec; --runtime takes --budget");
  make_children_use_decimal_points();  // we give them numbers, and read theirs
  if (!is_runtime) {
    if (ranks > 0 || !measure.what.empty() || measure.maximize)
      throw UsageError("-n, --pattern and --maximize go with --runtime; a spec has keys for them");
    if (InputFile(operands.front()).head(4) == "\177ELF")
      throw UsageError("{} is a program, not a spec; `tune --runtime` takes one", operands.front());
    const Spec spec = tune::read_spec(operands.front());
    set_limits(spec, options);
    exit_after([&] { return tune_spec(spec, options, format); });
  }
  if (measure.maximize && measure.what.empty()) throw UsageError("--maximize goes with --pattern");
  if (!measure.what.empty()) measure.source = tune::Measure::Source::pattern;
  if (const int status = check_program(operands.front())) return status;
  const Spec spec = tune::runtime_spec(operands, ranks, measure);
  if (options.budget == 0) options.budget = runtime_budget;
  exit_after([&] { return find_preset(spec, options); });
}

}  // namespace accelkit
