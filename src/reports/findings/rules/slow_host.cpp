// The device has nothing to do, and no call of the host's is to blame.
#include "reports/findings/wording.h"

namespace accelkit {
namespace {

std::string advice(const Rank& rank, const Account& account) {
  const auto [around, is_call] = surroundings_of(rank, account);
  if (is_call) {
    return fmt::format(
        "Call {} less often, or once before the loop, and check that the process has a core of its "
        "own.",
        around);
  }
  if (around.find("DataLoader") != std::string::npos) {
    return "Give the DataLoader more workers (num_workers), and cores for them.";
  }
  if (around.starts_with("GC generation")) {
    return "Call gc.freeze() after start-up, or gc.disable() and collect every Nth step.";
  }
  if (culprit_of(rank, account).find("Unified") != std::string::npos) {
    return "The host faults managed memory back and forth. Keep the data on the device, or move it "
           "with cudaMemPrefetchAsync.";
  }
  if (account.guessed_time > account.time / 2) {
    return "The launches were not recorded. Record the host's calls too, to see what it does then.";
  }
  if (around.starts_with("aten::") || (around.empty() && uses_pytorch(rank.trace))) {
    return "Cut the host's time per operator with torch.compile, or raise the batch size.";
  }
  if (around.empty()) {
    return "Move the host's work between launches to another thread or the device. Ranges (NVTX) "
           "around it will name it here.";
  }
  return fmt::format("Speed up {}, or do it in another thread while the device works.", around);
}

Finding word(const Rank& rank, const Account& account) {
  return {account.time, place_of(rank, account, "the host"),
          fmt::format("The device had nothing to do in {}; the longest lasted {}, from {}.",
                      how_many(rank, account.count, "gap", "gaps"),
                      time_text(account.longest.length()), time_text(account.longest.start)),
          advice(rank, account)};
}

}  // namespace

const Rule long_gap_rule{.name = "gpu_gaps", .check_rank = check_account<Loss::long_gap, word>};
const Rule slow_host_rule{.name = "gpu_time_util",
                          .check_rank = check_account<Loss::slow_host, word>};

}  // namespace accelkit
