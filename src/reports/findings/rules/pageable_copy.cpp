#include "reports/findings/wording.h"

namespace accelkit {
namespace {

Finding word(const Rank& rank, const Account& account) {
  const double rate =
      static_cast<double>(account.bytes) * 1e9 / static_cast<double>(account.work_time);
  return {
      account.time, place_of(rank, account, culprit_of(rank, account)),
      fmt::format("{} used pageable memory{}. Pinned memory is about twice as fast.",
                  copies_of(rank, account),
                  account.bytes > 0 ? fmt::format(", at {}/s", readable_bytes(rate)) : ""),
      uses_pytorch(rank.trace)
          ? "Pin the host tensors (pin_memory=True)."
          : "Allocate the host buffer pinned (cudaMallocHost, hipHostMalloc or aclrtMallocHost)."};
}

}  // namespace

const Rule pageable_copy_rule{.name = "pageable-copy",
                              .check_rank = check_account<Loss::pageable_rate, word>};

}  // namespace accelkit
