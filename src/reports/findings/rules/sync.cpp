#include "reports/findings/wording.h"

namespace accelkit {
namespace {

Finding word(const Rank& rank, const Account& account) {
  return finding_for(
      rank, account, culprits_of(rank, account),
      fmt::format("The device ran dry after {}, since the host queued nothing while it waited.",
                  how_many(rank, account.count, "wait", "waits")),
      uses_pytorch(rank.trace)
          ? "Take synchronize(), .item(), .cpu() and tests of tensors out of the loop, or do "
            "them every Nth step."
          : "Queue the next work before waiting, or wait only once, after the loop.");
}

}  // namespace

const Rule sync_rule{.name = "cuda_api_sync", .check_rank = check_account<IdleReason::sync, word>};

}  // namespace accelkit
