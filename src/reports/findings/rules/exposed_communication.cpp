#include "base/statistics.h"
#include "reports/findings/wording.h"
#include "trace/collectives.h"
#include "trace/communication.h"

namespace accelkit {
namespace {

struct Exposure {
  int64_t rank = 0;
  Activity activity;
  std::string costliest;

  bool uses_pytorch = false;
};

Exposure exposure_of(const Rank& rank) {
  const Trace& trace = rank.trace;
  Exposure exposure{trace.rank, rank.timeline->activity, "", uses_pytorch(trace)};
  int64_t most = 0;
  for (const Kind kind : {Kind::kernel, Kind::communication}) {
    const Events& events = trace[kind];
    std::vector<int64_t> times(trace.names.size());
    for (RowIndex row = 0; row < events.size(); ++row) {
      if (kind == Kind::kernel ? !is_communication(events, row) : !holds_host(trace, row)) continue;
      accumulate(times[events[Ref::name][row]], overlap_length({events.start(row), events.end(row)},
                                                               rank.timeline->steady.window));
    }
    const auto longest = std::ranges::max_element(times);
    if (*longest <= most) continue;
    most = *longest;
    exposure.costliest = short_name(trace.names[static_cast<NameId>(longest - times.begin())]);
  }
  return exposure;
}

std::string advice(const Exposure& exposure) {
  if (exposure.costliest.starts_with("MPI_")) {
    return "Start it without blocking (MPI_Iallreduce, MPI_Isend), and compute before waiting for "
           "it.";
  }
  const auto has = [&](const char* part) {
    return exposure.costliest.find(part) != std::string::npos;
  };
  if (has("cross_device_reduce") || has("quickreduce"))
    return "Use a smaller tensor-parallel size, and more replicas or pipeline stages.";
  if (has("Send") || has("Recv"))
    return "Start the exchange earlier, and compute before waiting for it.";
  return exposure.uses_pytorch ? "Overlap it with compute (async_op=True, FSDP's prefetch), or "
                                 "communicate every Nth batch (no_sync)."
                               : "Launch it on a stream of its own while other kernels run, or "
                                 "send fewer, larger messages.";
}

// Judges the rank with the least. What others have beyond that is waiting, the straggler's doing.
class Check : public JobCheck {
 public:
  void add(const Rank& rank) override {
    const Activity& activity = rank.timeline->activity;
    if (activity.communication == 0) return;
    ++ranks_;
    most_ = std::max(most_, activity.exposed_communication);
    if (!least_ || activity.exposed_communication < least_->activity.exposed_communication) {
      least_ = exposure_of(rank);
    }
  }

  std::vector<Finding> finish() override {
    if (!least_) return {};
    const Activity& activity = least_->activity;
    std::string evidence =
        fmt::format("Of {} of communication, {} had no computation beside it",
                    time_text(activity.communication), time_text(activity.exposed_communication));
    evidence += ranks_ == 1 ? "."
                            : fmt::format(" on rank {}, which has least; others have up to {}.",
                                          least_->rank, time_text(most_));
    return {{activity.exposed_communication, least_->costliest, evidence, advice(*least_)}};
  }

 private:
  std::optional<Exposure> least_;
  int64_t most_ = 0;
  int64_t ranks_ = 0;
};

}  // namespace

// Even well tuned jobs leave some exposed.
const Rule exposed_communication_rule{
    .name = "exposed-communication", .least_share = 0.1, .start_job_check = start<Check>};

}  // namespace accelkit
