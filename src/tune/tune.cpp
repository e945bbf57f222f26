#include "tune/tune.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "base/child_process.h"
#include "base/error.h"
#include "base/message.h"
#include "base/text.h"
#include "tune/journal/fingerprint.h"
#include "tune/trials/runner.h"
#include "tune/trials/workers.h"

namespace accelkit::tune {
namespace {

constexpr size_t most_reused_winners = 3;

// A case is compared with only this many before it, so that each costs the same.
constexpr size_t most_compared_cases = 500;

Observation observation_of(const Point& point, const Trial& trial, const Measure& measure) {
  if (!trial.ok()) return {point};
  return {point, (measure.maximize ? -1 : 1) * trial.median()};
}

class Tuner {
 public:
  Tuner(const Spec& spec, const Options& options)
      : spec_(spec),
        options_(options),
        folder_(std::filesystem::absolute(options.folder)),
        fingerprint_(spec, folder_),
        journal_(options.folder, spec.cases.used_names(), options.resume),
        runner_(spec, folder_, signals_),
        progress_(spec, options.verbosity) {}

  Result run() && {
    result_.folder = folder_;
    result_.is_resumed = !journal_.is_empty();
    try {
      resume();
      for (size_t index = 0; index < spec_.cases.rows.size() && result_.interrupt == 0; ++index)
        tune_case(index);
    } catch (const Interrupted& interrupted) {
      result_.interrupt = interrupted.signal;
    } catch (const std::exception&) {
      review_files_quietly();
      throw;
    }
    review_files(false);
    std::error_code ignored;
    std::filesystem::remove_all(folder_ + "/runs", ignored);
    return std::move(result_);
  }

 private:
  // Only one build is repeated as a check: that of the best configuration of the first case that
  // has one.
  bool has_build_changed() {
    if (spec_.build.empty()) return false;
    for (const std::vector<std::string>& row : spec_.cases.rows) {
      Space space(spec_, row);
      for (const Contender& contender :
           contenders(journal_.of_case(spec_.cases.bindings(row)), space, spec_.measure)) {
        if (contender.search.outcome != Outcome::build_failed)
          return runner_.has_build_changed(space.bindings(contender.point));
      }
    }
    return false;
  }

  void resume() {
    std::vector<std::string> changed = fingerprint_.changes_since(journal_.fingerprint());
    if (changed.empty() && !options_.accepts_changes && has_build_changed())
      changed = {"what the build produces"};
    if (!changed.empty() && !journal_.is_empty() && !options_.accepts_changes) {
      throw Error(
          "{}: {} changed since its trials were run. Start anew with --restart, which moves them "
          "aside, or give -o another folder. If the change cannot matter, add --accept-changes",
          journal_.path(), join(changed, " and "));
    }
    if (!changed.empty() || journal_.is_empty() || options_.accepts_changes)
      std::filesystem::remove_all(folder_ + "/builds");
    if (!changed.empty()) std::filesystem::remove_all(folder_ + "/cases");
    if (!journal_.is_empty()) fingerprint_.continue_from(journal_.fingerprint());
    fingerprint_.review(false);
    journal_.save(fingerprint_.parts());
    is_journal_open_ = true;
  }

  void review_files(bool has_run_a_trial) {
    if (is_journal_open_ && fingerprint_.review(has_run_a_trial))
      journal_.save(fingerprint_.parts());
  }

  // Used while an exception is in flight, which matters more than a failure to save.
  void review_files_quietly() {
    try {
      review_files(false);
    } catch (const Error& error) {
      tell(error.what());
    }
  }

  void tune_case(size_t index) {
    const std::vector<std::string>& row = spec_.cases.rows[index];
    const Bindings cells = spec_.cases.bindings(row);
    Space space(spec_, row);
    CaseResult result{.default_point =
                          spec_.defaults.empty() ? std::nullopt : space.find(spec_.defaults)};
    if (!spec_.defaults.empty() && !result.default_point && options_.verbosity != Verbosity::quiet)
      tell(fmt::format("the constraints forbid the default in case {}, so no gain is given",
                       index + 1));
    try {
      search(index, space, cells, result);
      hold_finals(space, cells, result);
    } catch (const Interrupted& interrupted) {
      result_.interrupt = interrupted.signal;
    }
    result.tried = contenders(journal_.of_case(cells), space, spec_.measure);
    for (const Entry& entry : journal_.of_case(cells)) {
      if (const auto point = space.find(entry.parameters); point && entry.final.empty())
        result.order.push_back(*point);
    }
    result_.cases.push_back(std::move(result));
  }

  // Returns the configurations to try first: the default, and then the winners of the most similar
  // cases.
  std::deque<Point> starts(size_t index, Space& space, const CaseResult& result) const {
    std::map<Point, double> nearest;
    for (size_t other = index - std::min(index, most_compared_cases); other < index; ++other) {
      if (const std::optional<Winner>& winner = result_.cases[other].winner) {
        double& distance = nearest.try_emplace(winner->point, HUGE_VAL).first->second;
        distance = std::min(distance, distance_between(spec_.cases, index, other));
      }
    }
    std::vector<std::pair<double, Point>> winners;
    for (const auto& [point, distance] : nearest) winners.emplace_back(distance, point);
    std::ranges::sort(winners);
    std::deque<Point> points;
    for (const auto& [distance, point] : winners) {
      if (points.size() == most_reused_winners || options_.strategy == Strategy::random) break;
      if (space.has(point)) points.push_back(point);
    }
    if (result.default_point) points.push_front(*result.default_point);
    return points;
  }

  void record(Entry entry) {
    review_files(entry.trial.outcome != Outcome::build_failed);
    ++(entry.final.empty() ? result_.new_trials : result_.new_final_runs);
    progress_.note(entry, true);
    journal_.add(std::move(entry));
  }

  void search(size_t index, Space& space, const Bindings& cells, CaseResult& result) {
    check_interrupt(signals_);
    space.solve(options_.budget, [&] { check_interrupt(signals_); });
    Search search(space, options_.strategy, options_.budget, options_.seed + index);
    result.is_exhaustive = search.is_exhaustive();
    progress_.begin_case(index, search.length());
    for (const Entry& entry : journal_.of_case(cells)) {
      const std::optional<Point> point = space.find(entry.parameters);
      if (point) progress_.note(entry, false);
      if (point && entry.final.empty())
        search.tell(observation_of(*point, entry.trial, spec_.measure));
    }
    if (search.is_done()) return;
    search.start_with(starts(index, space, result));
    Workers workers(options_.jobs, folder_ + "/runs", signals_, [&](Entry entry) {
      search.tell(observation_of(*space.find(entry.parameters), entry.trial, spec_.measure));
      record(std::move(entry));
    });
    while (const std::optional<Point> point = search.next()) {
      Bindings bindings = space.bindings(*point);
      // The case is prepared before forking, so that the workers find it done.
      runner_.prepare(bindings);
      workers.start([&] {
        return Entry{
            cells, words_of(spec_, *point), "",
            runner_.run(bindings, {spec_.measure.warmup, spec_.measure.repeats, progress_.best()})};
      });
    }
    workers.finish();
    result.is_search_incomplete = !search.is_done();
  }

  // Each round runs every finalist once, in a new order. A finalist that fails once is dropped.
  void hold_finals(Space& space, const Bindings& cells, CaseResult& result) {
    if (spec_.measure.finals == 0) return;
    Random random(options_.seed);
    for (;;) {
      std::vector<Contender> all = contenders(journal_.of_case(cells), space, spec_.measure);
      Final final = choose_final(all, result.default_point);
      if (final.finalists.empty()) return;
      const auto rounds = [&](const Contender* contender) {
        return contender->finals.contains(final.name) ? std::ssize(contender->finals.at(final.name))
                                                      : 0;
      };
      const auto round = rounds(std::ranges::min(final.finalists, {}, rounds));
      if (round >= spec_.measure.finals) {
        result.winner =
            pick_winner(final, result.default_point, spec_.measure, options_.confidence);
        return;
      }
      std::ranges::shuffle(final.finalists, random);
      for (const Contender* contender : final.finalists) {
        if (rounds(contender) > round) continue;
        record({cells, words_of(spec_, contender->point), final.name,
                runner_.run(space.bindings(contender->point),
                            {.warmup = round == 0 ? spec_.measure.warmup : 0})});
      }
    }
  }

  const Spec& spec_;
  const Options& options_;
  std::string folder_;
  Fingerprint fingerprint_;
  Journal journal_;
  bool is_journal_open_ = false;
  const HeldSignals signals_;
  Runner runner_;
  Progress progress_;
  Result result_;
};

}  // namespace

Result tune(const Spec& spec, const Options& options) {
  if (options.jobs > 1 && spec.launcher.empty())
    throw UsageError(
        "--jobs needs a launcher such as srun, or the trials would share cores and slow each "
        "other");
  if (options.jobs > 1 && works_in_place(spec.build, "build_dir"))
    throw UsageError(
        "with --jobs, the build must write to {{build_dir}}, or trials would run each other's "
        "program");
  // Without SLURM_EXACT, each job step takes all the job's CPUs.
  if (options.jobs > 1) setenv("SLURM_EXACT", "1", 0);
  adopt_orphans();
  return Tuner(spec, options).run();
}

Bindings words_of(const Spec& spec, const Point& point) {
  Bindings words;
  for (size_t i = 0; i < point.size(); ++i)
    words[spec.parameters[i].name] = spec.parameters[i].words[point[i]];
  return words;
}

}  // namespace accelkit::tune
