#include "tune/trials/runner.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <list>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "place/allowance.h"
#include "tune/persistent/runner.h"
#include "tune/trials/keeper.h"
#include "tune/trials/process_runner.h"

namespace accelkit::tune {
namespace {

namespace fs = std::filesystem;

// A trial is given up if the best of its first one, two, or more runs is behind by these factors.
constexpr std::array hopeless_factors{2.0, 1.25, 1.15};

// A compiler of device code may need gigabytes, so a large node does not start one on every CPU.
constexpr size_t most_automatic_builders = 16;

constexpr int most_repeats_when_throttled = 2;

// A script or a makefile may share files between its runs, and side by side would then build the
// wrong program unnoticed. A compiler that is called directly writes only its output.
bool is_safe_side_by_side(const Command& build) {
  constexpr std::array compilers{"cc",    "c++",    "gcc",    "g++",     "clang", "clang++",
                                 "nvcc",  "nvc",    "nvc++",  "icx",     "icpx",  "hipcc",
                                 "mpicc", "mpicxx", "mpic++", "gfortran"};
  if (build.empty()) return false;
  const auto keeps_other_files = [](const std::string& word) {
    return word.find("-save-temps") != std::string::npos || word.find("-keep") != std::string::npos;
  };
  const auto output = std::ranges::find(build, "-o");
  return std::ranges::count(compilers, split(fs::path(build[0]).filename().native(), '-')[0]) > 0 &&
         build.end() - output > 1 && output[1].starts_with("{build_dir}") &&
         std::ranges::none_of(build, keeps_other_files);
}

size_t builder_count(const Spec& spec) {
  if (const int given = spec.builders.value_or(is_safe_side_by_side(spec.build) ? 0 : 1); given > 0)
    return given;
  const auto cpus =
      static_cast<double>(std::min(place::own_cpus().size(), most_automatic_builders));
  return static_cast<size_t>(std::clamp(place::cpu_quota().value_or(cpus), 1.0, cpus));
}

}  // namespace

// Only values above zero have a ratio.
bool cannot_win(std::span<const double> values, std::optional<double> best, bool maximize) {
  const double own = maximize ? std::ranges::max(values) : std::ranges::min(values);
  return best > 0 && own > 0 &&
         (maximize ? *best / own : own / *best) >
             hopeless_factors[std::min(values.size(), hopeless_factors.size()) - 1];
}

std::unique_ptr<Runner> Runner::make(const Workplace& workplace) {
  if (workplace.spec.is_persistent) return std::make_unique<PersistentRunner>(workplace);
  return std::make_unique<ProcessRunner>(workplace);
}

Runner::Runner(const Workplace& workplace)
    : workplace_(workplace),
      prepare_(spec(), spec().prepare, "case_dir", workplace.folder + "/cases", workplace.signals),
      build_(spec(), spec().build, "build_dir", workplace.folder + "/builds", workplace.signals),
      builders_(builder_count(spec())),
      throttling_(spec()) {
  watch_for_suspension();
  fs::remove_all(workplace.runs());
  fs::create_directories(workplace.runs());
}

void Runner::prepare(Bindings& bindings) {
  if (const std::optional<std::string> reason = prepare_.ensure(bindings))
    throw Error("`{}` {}; its output is in {}", join(filled(spec().prepare, bindings), " "),
                *reason, prepare_.log());
}

bool Runner::has_build_changed(Bindings bindings) {
  if (std::ranges::count(placeholders_in(spec().build), "case_dir") > 0) prepare(bindings);
  return build_.has_other_products(std::move(bindings));
}

Trial Runner::build(Bindings& bindings) {
  prepare(bindings);
  const std::optional<std::string> reason = build_.ensure(bindings);
  return reason ? workplace_.failure(Outcome::build_failed, *reason, build_.log()) : Trial();
}

void Runner::build_ahead(std::vector<Bindings> configurations) {
  std::list<Keeper> running;
  const auto wait_until_at_most = [&](size_t count) {
    while (running.size() > count) {
      std::vector<int> descriptors;
      for (const Keeper& keeper : running) descriptors.push_back(keeper.descriptor());
      wait_for_input(descriptors, std::chrono::seconds(1), workplace_.signals);
      running.remove_if([](Keeper& keeper) { return keeper.ending().has_value(); });
    }
  };
  std::set<std::string> folders;
  for (Bindings& bindings : configurations) {
    prepare(bindings);
    if (!folders.insert(build_.add_folder(bindings)).second) continue;
    wait_until_at_most(builders_ - 1);
    running.emplace_back([&] {
      build_.ensure(bindings, Step::Company::beside_others);
      return ExitStatus();
    });
  }
  wait_until_at_most(0);
}

Trial Runner::run(const Bindings& bindings, const Repetition& repetition) {
  for (int repeats = 0;;) {
    take_suspension();
    Trial trial = measure(bindings, repetition);
    if (take_suspension()) continue;
    const std::string reason = trial.ok() ? throttling_.reason() : "";
    if (reason.empty()) return trial;
    if (repeats++ < most_repeats_when_throttled && throttling_.wait_for_end(workplace_.signals))
      continue;
    trial.detail = "a GPU was " + reason;
    return trial;
  }
}

}  // namespace accelkit::tune
