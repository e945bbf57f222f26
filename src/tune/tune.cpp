#include "tune/tune.h"

#include <sys/prctl.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "base/error.h"
#include "base/message.h"
#include "tune/runner.h"
#include "tune/workers.h"

namespace accelkit::tune {
namespace {

constexpr size_t borrowed_winners = 3;

Observation observation_of(const Point& point, const Trial& trial, const Measure& measure) {
  if (!trial.ok()) return {point};
  return {point, (measure.maximize ? -1 : 1) * std::log(trial.median())};
}

class Tuner {
 public:
  Tuner(const Spec& spec, const Options& options)
      : spec_(spec),
        options_(options),
        folder_(std::filesystem::absolute(options.folder)),
        journal_(options.folder, fingerprint(spec), options.resume),
        runner_(spec, folder_, signals_),
        progress_(spec, options.verbosity) {}

  Result run() && {
    for (size_t index = 0; index < spec_.cases.rows.size() && result_.interrupt == 0; ++index)
      tune_case(index);
    std::error_code ignored;
    std::filesystem::remove_all(folder_ + "/runs", ignored);
    return std::move(result_);
  }

 private:
  void tune_case(size_t index) {
    const std::vector<std::string>& row = spec_.cases.rows[index];
    Bindings cells;
    for (size_t i = 0; i < row.size(); ++i) cells[name_of_title(spec_.cases.titles[i])] = row[i];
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

  // The default, and then the winners of the cases that are most like this one.
  std::deque<Point> starts(size_t index, Space& space, const CaseResult& result) const {
    std::vector<std::pair<double, Point>> winners;
    for (size_t other = 0; other < index; ++other) {
      if (const std::optional<Winner>& winner = result_.cases[other].winner)
        winners.emplace_back(distance_between(spec_.cases.rows[index], spec_.cases.rows[other]),
                             winner->point);
    }
    std::ranges::sort(winners);
    std::deque<Point> points;
    for (const auto& [distance, point] : winners) {
      if (points.size() == borrowed_winners || options_.strategy == Strategy::random) break;
      if (space.has(point) && std::ranges::count(points, point) == 0) points.push_back(point);
    }
    if (result.default_point) points.push_front(*result.default_point);
    return points;
  }

  void record(Entry entry) {
    progress_.note(entry, true);
    journal_.add(std::move(entry));
  }

  void search(size_t index, Space& space, const Bindings& cells, CaseResult& result) {
    Search search(space, options_.strategy, options_.budget, options_.seed + index,
                  starts(index, space, result));
    result.is_exhaustive = search.is_exhaustive();
    progress_.begin_case(index, search.length());
    for (const Entry& entry : journal_.of_case(cells)) {
      const std::optional<Point> point = space.find(entry.parameters);
      if (point) progress_.note(entry, false);
      if (point && entry.final.empty())
        search.tell(observation_of(*point, entry.trial, spec_.measure));
    }
    Workers workers(options_.jobs, folder_ + "/runs", signals_, [&](Entry entry) {
      search.tell(observation_of(*space.find(entry.parameters), entry.trial, spec_.measure));
      record(std::move(entry));
    });
    while (const std::optional<Point> point = search.next()) {
      Bindings bindings = space.bindings(*point);
      runner_.prepare(bindings);  // here, so that workers find it done
      workers.start([&] {
        return Entry{
            cells, words_of(spec_, *point), "",
            runner_.run(bindings, {spec_.measure.warmup, spec_.measure.repeats, progress_.best()})};
      });
    }
    workers.finish();
  }

  // Each round runs every finalist once, in a new order. One failure puts a finalist out.
  void hold_finals(Space& space, const Bindings& cells, CaseResult& result) {
    if (spec_.measure.finals == 0) return;
    Random random(options_.seed);
    for (;;) {
      std::vector<Contender> all = contenders(journal_.of_case(cells), space, spec_.measure);
      Final final = choose_final(all, result.default_point);
      if (final.field.empty()) return;
      const auto rounds = [&](const Contender* contender) {
        return contender->finals.contains(final.name) ? std::ssize(contender->finals.at(final.name))
                                                      : 0;
      };
      const auto round = rounds(std::ranges::min(final.field, {}, rounds));
      if (round >= spec_.measure.finals) {
        result.winner = crown(final, result.default_point, spec_.measure, options_.confidence);
        return;
      }
      std::ranges::shuffle(final.field, random);
      for (const Contender* contender : final.field) {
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
  Journal journal_;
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
  if (options.jobs > 1) setenv("SLURM_EXACT", "1", 0);  // else each step takes all the job's CPUs
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  return Tuner(spec, options).run();
}

Bindings words_of(const Spec& spec, const Point& point) {
  Bindings words;
  for (size_t i = 0; i < point.size(); ++i)
    words[spec.parameters[i].name] = spec.parameters[i].words[point[i]];
  return words;
}

}  // namespace accelkit::tune
