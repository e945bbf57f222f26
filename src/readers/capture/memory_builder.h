#pragma once

#include "capture/access_format.h"
#include "model/memory.h"

namespace accelkit::capture {

// Gathers a rank's MemoryUse. Records name regions by address, and a process's tensors are in
// another file than its launches, so they are joined only when all files have been read.
class MemoryBuilder {
 public:
  // A launch and the records that name it.
  struct StoredLaunch {
    Launch launch;
    uint32_t device = 0;  // in Trace::devices
    std::vector<AccessSummaryRecord> summaries;
    std::vector<AccessSiteRecord> sites;  // `file` is one of the Trace's names
    std::vector<std::pair<AccessBlocksRecord, BlockRun>> runs;
  };
  struct StoredTransfer {
    uint32_t process = 0;
    BufferTransferRecord record;  // in the job's time
  };

  // Needs the devices' numbers. Null if nothing was gathered.
  std::shared_ptr<MemoryUse> finish(const TraceInfo& trace) &&;

  MemoryUse memory;  // until finish(), an allocation's device is its index in Trace::devices
  std::vector<StoredLaunch> launches;
  std::vector<StoredTransfer> transfers;
  std::map<uint32_t, bool> is_whole;  // by process

 private:
  void place_regions(const TraceInfo& trace);
  void join_launches(const TraceInfo& trace);
  void join_transfers();
  void add_run(const AccessBlocksRecord& record, const BlockRun& run, RegionIndex index,
               Launch& launch);
};

}  // namespace accelkit::capture
