#pragma once

#include <oclgrind/KernelInvocation.h>

#include <atomic>
#include <list>
#include <mutex>

#include "capture/access_settings.h"
#include "collectors/oclgrind/counter.h"
#include "collectors/oclgrind/iterations.h"

namespace accelkit::simulator {

// A record for a launch that this thread makes now.
capture::AccessLaunchRecord new_launch(std::string_view kernel, capture::Coverage coverage);

// An observed launch, from its beginning to its records. Several threads run its work-groups.
class Launch {
 public:
  Launch(const oclgrind::KernelInvocation& invocation, const Buffers& buffers,
         uint64_t trace_limit);

  void begin_group(const oclgrind::WorkGroup& group);
  void reach_barrier();
  void end_group();
  void follow(const oclgrind::WorkItem& item, const llvm::Instruction& step);
  void add(const oclgrind::WorkItem& item, size_t address, size_t bytes, capture::AccessKind kind);
  // An element of an asynchronous copy, which the group makes as a whole.
  void add(const oclgrind::WorkGroup& group, size_t address, size_t bytes,
           capture::AccessKind kind);

  // Writes the records, once no thread is running.
  void finish();

 private:
  struct Worker {
    Counter counter;
    Iterations iterations;
    oclgrind::Size3 group_size;
    uint64_t first_warp = 0;  // of the group, counted across the launch
    const oclgrind::WorkItem* item = nullptr;
    uint64_t place_in_group = 0;
    uint64_t copied_elements = 0;
    uint64_t groups_done = 0;
    std::vector<capture::TracedAccess> trace;
  };

  Worker& new_worker();
  Worker& worker();  // this thread's
  Worker& worker_running(const oclgrind::WorkItem& item);
  void add(Worker& worker, const llvm::Instruction* instruction, uint64_t iteration, size_t address,
           size_t bytes, capture::AccessKind kind);
  void write_trace(Worker& worker);
  void write_counts() const;
  void write_blocks() const;

  const oclgrind::KernelInvocation& invocation_;
  const Buffers& buffers_;
  uint64_t trace_limit_;
  capture::AccessLaunchRecord record_;
  std::atomic<uint64_t> untraced_ = 0;
  std::mutex mutex_;
  std::list<Worker> workers_;
};

}  // namespace accelkit::simulator
