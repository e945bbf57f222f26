#include "tune/trials/process_runner.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/temporary_folder.h"
#include "base/units.h"
#include "place/local_ranks.h"
#include "tune/trials/full_disk.h"
#include "tune/trials/rank_agent.h"
#include "tune/trials/verification.h"

namespace accelkit::tune {
namespace {

namespace fs = std::filesystem;

// A run that has written this much to a full disk may have filled it alone, and would do so again.
constexpr uint64_t runaway_bytes = 256 << 20;

}  // namespace

struct ProcessRunner::Run {
  Bindings bindings;
  std::string dir = {};
  std::vector<std::string> logs = {};  // The path of each rank's log.
  double wall_ms = 0;
  bool has_lacked_room = false;  // Whether its messages or its files point to a full disk.
  bool was_checked_by_command = false;
  FileSizes sizes = {};  // The sizes of the files that it left.

  [[nodiscard]] std::string capture() const { return dir + "/.capture"; }
};

ProcessRunner::ProcessRunner(const Workplace& workplace)
    : Runner(workplace), meter_(spec().measure), launches_(spec(), spec().is_placed) {}

Trial ProcessRunner::execute(Run& run) const {
  const std::vector<Launch> all = launches_.of(run.bindings, meter_.prefix(run.capture()));
  const bool has_agents = !spec().launcher.empty();
  // Not every launcher ends the other ranks when one fails.
  const Ended ended = run_all(all, spec().folder, spec().timeout, workplace().signals,
                              has_agents ? failure_file(run.dir) : "");
  while (fs::exists(rank_log(run.dir, run.logs.size())))
    run.logs.push_back(rank_log(run.dir, run.logs.size()));
  const std::vector<double> times = has_agents ? agents_times(run.dir) : std::vector<double>();
  // MPICH's launcher may die of SIGPIPE when it passes on the end of its input to ranks that are
  // done.
  const bool has_failed =
      ended.failed && !(has_agents && !ended.timed_out && ended.status.signal == SIGPIPE);
  if (!has_failed && (!has_agents || (!times.empty() && times.size() == run.logs.size()))) {
    run.wall_ms = has_agents ? std::ranges::max(times)
                             : std::chrono::duration<double, std::milli>(ended.wall).count();
    return {};
  }
  Ended culprit = ended;
  if (has_agents) {
    culprit.failed =
        ended.timed_out && !run.logs.empty() ? std::optional(times.size()) : std::nullopt;
    if (!ended.timed_out) culprit = first_failure(run.dir).value_or(culprit);
  }
  const std::string log = culprit.failed ? rank_log(run.dir, *culprit.failed) : all[0].log;
  std::string who = culprit.failed ? fmt::format("rank {} ", *culprit.failed) : "the launcher ";
  if (!has_agents && all.size() == 1) who.clear();
  return workplace().failure(ended.timed_out ? Outcome::timed_out : Outcome::crashed,
                             who + describe_failure(culprit, log, spec().timeout), log);
}

Trial ProcessRunner::judge(Run& run, bool is_measured) const {
  copy_inputs(spec(), run.bindings);
  Trial trial = execute(run);
  if (!trial.ok() || !is_measured) return trial;
  const Verified verified = verify_files(workplace(), run.bindings, std::ssize(run.logs));
  run.was_checked_by_command = verified.has_failed_a_command;
  run.has_lacked_room = verified.is_output_cut_short;
  if (!verified.trial.ok()) return verified.trial;
  trial = meter_.read(run.logs, run.capture(), run.wall_ms);
  return trial.ok() ? trial : workplace().failure(trial.outcome, trial.detail, run.logs.at(0));
}

Trial ProcessRunner::run_once(Run& run, bool is_measured) const {
  const TemporaryFolder dir(workplace().runs());
  run.dir = run.bindings["dir"] = dir.path();
  run.bindings["port"] = std::to_string(place::free_port());
  try {
    Trial trial = judge(run, is_measured);
    run.sizes = sizes_in(run.dir);
    if (trial.ok()) return trial;
    require_room(workplace().folder);
    run.has_lacked_room |= std::ranges::any_of(run.logs, tells_of_full_disk);
    if (!run.has_lacked_room) return trial;
    return {Outcome::crashed, "its output was cut short, as on a full disk: " + trial.detail};
  } catch (const std::exception&) {
    // The disk is looked at before the run's files are removed.
    const uint64_t written = total_of(sizes_in(run.dir));
    if (written < runaway_bytes || has_room(workplace().folder)) {
      require_room(workplace().folder);
      throw;
    }
    return {Outcome::crashed, fmt::format("the disk was full after it had written {}",
                                          readable_bytes(static_cast<double>(written)))};
  }
}

// A run is repeated if it was suspended, or if the disk may have been full for a moment.
Trial ProcessRunner::run_reliably(const Bindings& bindings, bool is_measured) const {
  const auto attempt = [&](Run& run) {
    Trial trial;
    do {
      take_suspension();
      run = {bindings};
      trial = run_once(run, is_measured);
    } while (take_suspension());
    return trial;
  };
  Run first;
  Run second;
  Trial trial = attempt(first);
  if (trial.ok()) return trial;
  if (first.has_lacked_room) return attempt(second);
  if (!first.was_checked_by_command || !may_any_be_cut_short(first.sizes)) return trial;
  // A check of the user's own cannot tell a cut file from a wrong one. A result that was wrong once
  // stays wrong, unless the second run shows that a file was cut.
  Trial again = attempt(second);
  return has_a_cut_file_grown(first.sizes, second.sizes) ? again : trial;
}

Trial ProcessRunner::measure(Bindings bindings, const Repetition& repetition) {
  Trial whole = build(bindings);
  if (!whole.ok()) return whole;
  for (int number = -repetition.warmup; number < repetition.repeats; ++number) {
    Trial one = run_reliably(bindings, number >= 0);
    if (!one.ok()) return one;
    if (number < 0) continue;
    whole.values.push_back(one.values[0]);
    whole.ranks = number == 0 ? one.ranks : std::min(whole.ranks, one.ranks);
    if (cannot_win(whole.values, repetition.best, spec().measure.maximize)) break;
  }
  return whole;
}

}  // namespace accelkit::tune
