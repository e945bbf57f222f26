// The device has nothing to do, and no call of the host's is to blame.
#include "reports/findings/host_lines.h"
#include "reports/findings/loader_advice.h"
#include "reports/findings/wording.h"

namespace accelkit {
namespace {

std::string advice_for_pytorch(const Place& place) {
  if (!place.has_long_gaps) {
    return "The host issues operators more slowly than the device runs them. Use torch.compile, "
           "or raise the batch size.";
  }
  if (place.name.empty()) {
    return "No operator runs meanwhile, so this is the program's own code. Move the preparing of "
           "input into DataLoader workers, and logging or saving into another thread.";
  }
  return fmt::format(
      "{} goes for milliseconds without a launch. Look there for work on CPU tensors, Python "
      "loops and waits for files or threads, and move them off this thread.",
      short_name(place.name));
}

// The advice is for the costliest place.
std::string advice(const Rank& rank, const Account& account, const Place& place) {
  const std::string name = short_name(place.name);
  if (place.is_call) {
    return fmt::format(
        "Call {} less often, or once before the loop, and check that the process has a core of its "
        "own.",
        name);
  }
  if (place.name.find("DataLoader") != std::string::npos) {
    return loader_advice(rank, loader_lines(rank.trace, account.occasions.occasions(), place.cost));
  }
  if (place.name.starts_with("GC generation")) {
    return "Call gc.freeze() after start-up, or gc.disable() and collect every Nth step.";
  }
  if (culprit_of(rank, account).find("Unified") != std::string::npos) {
    return "The host faults managed memory back and forth. Keep the data on the device, or move it "
           "with cudaMemPrefetchAsync.";
  }
  if (account.guessed_time > account.time / 2) {
    return "The launches were not recorded. Record the host's calls too, to see what it does then.";
  }
  if (place.name.starts_with("aten::") && place.has_long_gaps) {
    return fmt::format(
        "{} works on the CPU, or prepares a kernel for a new shape. Keep its tensors on the "
        "device, and pad shapes to a few sizes.",
        name);
  }
  if (uses_pytorch(rank.trace)) return advice_for_pytorch(place);
  if (place.name.empty()) {
    return "Move the host's work between launches to another thread or the device. Ranges (NVTX) "
           "around it will name it here.";
  }
  return fmt::format(
      "Shorten what the host does between launches in {}, or queue the device's next work first.",
      name);
}

Finding word(const Rank& rank, const Account& account) {
  const std::vector<Place> places = places_of(rank, account);
  const bool lacks_range = places[0].name.empty();
  const bool opens_steps = lacks_range && account.time_before_steps >= account.time / 10 * 9;
  Finding finding = finding_for(
      rank, account, opens_steps ? "the host, before a step's first device work" : "the host",
      opens_steps ? std::span(places).first(1) : places);
  if (lacks_range && !opens_steps && places.size() > 1)
    finding.where += fmt::format(", and elsewhere ({})", time_text(places[0].cost));
  finding.evidence = fmt::format(
      "The device had nothing to do in {}{} {}", how_many(rank, account.count, "gap", "gaps"),
      account.count > 1 ? "; the longest lasted" : " of", time_text(account.longest.length()));
  finding.since = account.longest.start;
  finding.advice = advice(rank, account, places[0]);
  return finding;
}

}  // namespace

const Rule long_gap_rule{.name = "gpu_gaps",
                         .title = "Long pauses on the host",
                         .check_rank = check_account<IdleReason::long_gap, word>};
const Rule slow_host_rule{.name = "gpu_time_util",
                          .title = "The host is too slow",
                          .check_rank = check_account<IdleReason::slow_host, word>};

}  // namespace accelkit
