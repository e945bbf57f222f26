#include "tune/tune.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <ranges>
#include <utility>

#include "base/child_process.h"
#include "base/error.h"
#include "base/message.h"
#include "base/text.h"
#include "tune/journal/fingerprint.h"
#include "tune/picker.h"
#include "tune/results/quantity.h"
#include "tune/time_limit.h"
#include "tune/trials/runner.h"
#include "tune/trials/workers.h"

namespace accelkit::tune {
namespace {

constexpr size_t most_reused_winners = 3;

// A confidence interval needs two rounds, so the finals have these even when the time is up.
constexpr int least_rounds = 2;

// A case is compared with only this many before it, so that each costs the same.
constexpr size_t most_compared_cases = 500;

Observation observation_of(const Point& point, const Trial& trial, const Measure& measure) {
  if (!trial.ok()) return {point};
  return {point, (measure.maximize ? -1 : 1) * trial.median()};
}

// A parameter that the seed does not name has its default, or else its only value.
Bindings completed(Bindings seed, const Spec& spec) {
  seed.insert(spec.defaults.begin(), spec.defaults.end());
  for (const Parameter& parameter : spec.parameters)
    seed.emplace(parameter.name, parameter.words[0]);
  return seed;
}

class Tuner {
 public:
  Tuner(const Spec& spec, const Options& options)
      : spec_(spec),
        options_(options),
        folder_(std::filesystem::absolute(options.folder)),
        fingerprint_(spec, folder_),
        journal_(options.folder, spec.cases.used_names(), options.resume),
        workplace_{spec, folder_, signals_},
        runner_(Runner::make(workplace_)),
        time_limit_(options.time_limit),
        progress_(spec, options.verbosity, time_limit_.end()) {}

  Result run() && {
    result_.folder = folder_;
    result_.is_resumed = !journal_.is_empty();
    try {
      resume();
      for (size_t index = 0; index < spec_.cases.rows.size() && result_.interrupt == 0; ++index)
        tune_case(index);
      if (result_.interrupt == 0 && options_.cover > 0) cover_cases();
      if (result_.interrupt == 0) runner_->end_programs();
    } catch (const Interrupted& interrupted) {
      result_.interrupt = interrupted.signal;
    } catch (const std::exception&) {
      review_files_quietly();
      throw;
    }
    runner_.reset();
    end_all_children(signals_);
    result_.quantity = quantity_.value_or(quantity_of(spec_));
    review_files(false);
    std::error_code ignored;
    std::filesystem::remove_all(workplace_.runs(), ignored);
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
          return runner_->has_build_changed(space.bindings(contender.point));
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

  void begin_case(Space& space, const CaseResult& result) {
    runner_->begin_case(result.default_point ? std::optional(space.bindings(*result.default_point))
                                             : std::nullopt);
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
    time_limit_.begin_case(spec_.cases.rows.size() - index);
    begin_case(space, result);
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

  // Returns the configurations to try first: the default, the spec's seeds, and then the winners
  // of the most similar cases.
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
    for (const Bindings& seed : spec_.seeds | std::views::reverse) {
      if (const std::optional<Point> point = space.find(completed(seed, spec_)))
        points.push_front(*point);
    }
    if (result.default_point) points.push_front(*result.default_point);
    return points;
  }

  // Times by different clocks, or times and scores, cannot be ranked together.
  void note_quantity(const Trial& trial) {
    if (!trial.quantity) return;
    if (quantity_.value_or(*trial.quantity) != trial.quantity)
      throw Error(
          "the program gave '{}' values in one trial and '{}' values in another, which cannot be "
          "compared",
          name_of(*quantity_), name_of(*trial.quantity));
    if (spec_.measure.maximize && trial.quantity != Quantity::score)
      throw Error("the spec says maximize, but the program gives times; give a score instead");
    quantity_ = trial.quantity;
  }

  void record(Entry entry) {
    note_quantity(entry.trial);
    review_files(entry.trial.outcome != Outcome::build_failed);
    ++(entry.final.empty() ? result_.new_trials : result_.new_final_runs);
    progress_.note(entry, true);
    journal_.add(std::move(entry));
  }

  std::vector<Observation> earlier_trials(Space& space, const Bindings& cells) {
    std::vector<Observation> earlier;
    for (const Entry& entry : journal_.of_case(cells)) {
      const std::optional<Point> point = space.find(entry.parameters);
      if (!point) continue;
      note_quantity(entry.trial);
      progress_.note(entry, false);
      if (entry.final.empty())
        earlier.push_back(observation_of(*point, entry.trial, spec_.measure));
    }
    return earlier;
  }

  Entry run_trial(Space& space, const Bindings& cells, const Point& point) {
    const Measure& measure = spec_.measure;
    const auto start = TimeLimit::Clock::now();
    Trial trial =
        runner_->run(space.bindings(point), {measure.warmup, measure.repeats, progress_.best()});
    // The finalists are about as fast as a trial that was worth all its repeats.
    if (std::ssize(trial.values) == measure.repeats) {
      const int runs = spec_.is_persistent ? 1 : measure.warmup + measure.repeats;
      time_limit_.expect_finals((TimeLimit::Clock::now() - start) / runs * usual_finalists *
                                measure.finals);
    }
    return {cells, words_of(spec_, point), "", std::move(trial)};
  }

  void build_ahead(Space& space, const std::vector<Point>& batch) {
    if (batch.size() < 2) return;
    std::vector<Bindings> configurations;
    for (const Point& point : batch) configurations.push_back(space.bindings(point));
    const auto start = TimeLimit::Clock::now();
    runner_->build_ahead(std::move(configurations));
    progress_.note_builds(batch.size(), TimeLimit::Clock::now() - start);
  }

  void search(size_t index, Space& space, const Bindings& cells, CaseResult& result) {
    check_interrupt(signals_);
    space.solve(options_.budget, [&] { check_interrupt(signals_); });
    progress_.begin_case(index);
    const std::vector<Observation> earlier = earlier_trials(space, cells);
    Picker picker(space,
                  {options_.strategy, options_.budget, options_.seed + index,
                   options_.jobs > 1 ? 1 : runner_->builders(), options_.time_limit.has_value(),
                   starts(index, space, result)},
                  earlier);
    result.is_exhaustive = picker.search().is_exhaustive();
    progress_.expect_trials(picker.search().length());
    Workers workers(options_.jobs, workplace_.runs(), signals_, [&](Entry entry) {
      picker.tell(observation_of(*space.find(entry.parameters), entry.trial, spec_.measure));
      record(std::move(entry));
    });
    bool has_a_trial = !earlier.empty();
    const auto goes_on = [&] {
      result.has_run_out_of_time = has_a_trial && time_limit_.is_search_over();
      return !result.has_run_out_of_time;
    };
    for (std::vector<Point> batch; !(batch = picker.next_batch()).empty() && goes_on();) {
      // The case is prepared before forking, so that the workers find it done.
      Bindings bindings = space.bindings(batch.front());
      runner_->prepare(bindings);
      build_ahead(space, batch);
      for (const Point& point : batch) {
        if (!goes_on()) break;
        workers.start([&] { return run_trial(space, cells, point); });
        has_a_trial = true;
      }
      if (result.has_run_out_of_time) break;
    }
    workers.finish();
    result.is_exhaustive &= !result.has_run_out_of_time;
    result.is_search_incomplete = !picker.search().is_done() && !result.has_run_out_of_time;
  }

  // Each round runs every finalist once, in a new order. A finalist that fails once is dropped.
  void hold_finals(Space& space, const Bindings& cells, CaseResult& result) {
    if (spec_.measure.finals == 0) return;
    Random random(options_.seed);
    for (bool has_begun = false;; has_begun = true) {
      std::vector<Contender> all = contenders(journal_.of_case(cells), space, spec_.measure);
      Final final = choose_final(all, result.default_point);
      if (final.finalists.empty()) return;
      const auto rounds = [&](const Contender* contender) {
        return contender->finals.contains(final.name) ? std::ssize(contender->finals.at(final.name))
                                                      : 0;
      };
      const auto round = rounds(std::ranges::min(final.finalists, {}, rounds));
      if (round >= (time_limit_.is_case_over() ? least_rounds : spec_.measure.finals)) {
        result.winner = pick_winner(final, result.default_point, spec_, options_.confidence);
        return;
      }
      if (!has_begun) runner_->end_programs();
      std::ranges::shuffle(final.finalists, random);
      for (const Contender* contender : final.finalists) {
        if (rounds(contender) > round) continue;
        Repetition repetition{.warmup = round == 0 ? spec_.measure.warmup : 0,
                              .verifies_first_call = round == 0,
                              .is_final = true};
        const Contender* witness = witness_for(*contender, all, result.default_point);
        if (witness != nullptr && round == 0) repetition.witness = space.bindings(witness->point);
        record({cells, words_of(spec_, contender->point), final.name,
                runner_->run(space.bindings(contender->point), repetition)});
      }
    }
  }

  std::vector<Trial> run_for_cover(size_t index, const std::vector<Point>& points,
                                   bool are_chosen) {
    const CaseResult& result = result_.cases[index];
    Space space(spec_, spec_.cases.rows[index]);
    begin_case(space, result);
    Bindings bindings = space.bindings(points.front());
    runner_->prepare(bindings);
    if (!are_chosen) build_ahead(space, points);
    std::vector<Trial> trials;
    for (const Point& point : points) {
      Repetition repetition{.warmup = spec_.measure.warmup,
                            .repeats = spec_.measure.repeats,
                            .verifies_first_call = are_chosen};
      if (are_chosen && result.winner && point != result.winner->point)
        repetition.witness = space.bindings(result.winner->point);
      trials.push_back(runner_->run(space.bindings(point), repetition));
      note_quantity(trials.back());
      Entry entry{spec_.cases.bindings(spec_.cases.rows[index]), words_of(spec_, point),
                  std::string(cover_final), trials.back()};
      progress_.note_for_cover(index, entry, are_chosen);
      journal_.add(std::move(entry));
    }
    return trials;
  }

  void cover_cases() {
    CoverSource source{
        .entries =
            [&](size_t index) {
              return journal_.with_cover(spec_.cases.bindings(spec_.cases.rows[index]));
            },
        .run = std::bind_front(&Tuner::run_for_cover, this)};
    for (const CaseResult& one : result_.cases)
      source.winners.push_back(one.winner ? std::optional(one.winner->point) : std::nullopt);
    result_.cover = find_cover(spec_, options_.cover, source);
  }

  const Spec& spec_;
  const Options& options_;
  std::string folder_;
  Fingerprint fingerprint_;
  Journal journal_;
  bool is_journal_open_ = false;
  const HeldSignals signals_;
  const Workplace workplace_;
  std::unique_ptr<Runner> runner_;
  TimeLimit time_limit_;
  std::optional<Quantity> quantity_;  // What a persistent program has measured so far.
  Progress progress_;
  Result result_;
};

}  // namespace

Result tune(const Spec& spec, const Options& options) {
  if (options.cover > 0 && shapes_of(spec.cases).distinct.size() < 2)
    throw UsageError("--cover needs a spec with at least two different cases");
  if (options.jobs > 1 && spec.is_persistent)
    throw UsageError(
        "--jobs starts a program for each trial, so it cannot go with a persistent one");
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
