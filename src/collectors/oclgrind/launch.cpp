#include "collectors/oclgrind/launch.h"

#include <oclgrind/Kernel.h>
#include <oclgrind/WorkGroup.h>
#include <oclgrind/WorkItem.h>
#include <unistd.h>

#include "capture/access_counting.h"
#include "capture/thread.h"
#include "capture/writer.h"
#include "collectors/oclgrind/source_line.h"

namespace accelkit::simulator {
namespace {

using capture::AccessCounts;
using capture::AccessKind;
using capture::warp_threads;

constexpr size_t trace_batch = 2048;
constexpr uint32_t most_traced_bytes = (1 << 24) - 1;

constinit std::atomic<uint64_t> last_launch = 0;
constinit std::atomic<uint64_t> offered_to_trace = 0;

uint64_t volume(oclgrind::Size3 size) {
  return size.x * size.y * size.z;
}

}  // namespace

capture::AccessLaunchRecord new_launch(std::string_view kernel, capture::Coverage coverage) {
  return {++last_launch, capture::now(),           0,       capture::name_id(kernel),
          device_id,     capture::own_thread_id(), coverage};
}

Launch::Launch(const oclgrind::KernelInvocation& invocation, const Buffers& buffers,
               uint64_t trace_limit)
    : invocation_(invocation),
      buffers_(buffers),
      trace_limit_(trace_limit),
      record_(new_launch(invocation.getKernel()->getName(), capture::Coverage::whole)) {}

Launch::Worker& Launch::new_worker() {
  const std::lock_guard lock(mutex_);
  return workers_.emplace_back();
}

inline Launch::Worker& Launch::worker() {
  struct Known {
    uint64_t launch;
    Worker* worker;
  };
  static constinit thread_local Known known{};
  if (known.launch != record_.id) known = {record_.id, &new_worker()};
  return *known.worker;
}

void Launch::begin_group(const oclgrind::WorkGroup& group) {
  const oclgrind::Size3 id = group.getGroupID();
  const oclgrind::Size3 groups = invocation_.getNumGroups();
  const uint64_t warps = (volume(invocation_.getLocalSize()) + warp_threads - 1) / warp_threads;
  Worker& own = worker();
  own.group_size = group.getGroupSize();
  own.first_warp = (id.x + groups.x * (id.y + groups.y * id.z)) * warps;
}

void Launch::reach_barrier() {
  Worker& own = worker();
  own.counter.end_warp();
  own.item = nullptr;
  own.copied_elements = 0;
}

void Launch::end_group() {
  reach_barrier();
  ++worker().groups_done;
}

inline Launch::Worker& Launch::worker_running(const oclgrind::WorkItem& item) {
  Worker& own = worker();
  if (own.item != &item) {
    const oclgrind::Size3 id = item.getLocalID();
    own.item = &item;
    own.place_in_group = id.x + own.group_size.x * (id.y + own.group_size.y * id.z);
    own.counter.move_to(own.place_in_group);
    own.iterations.restart();
  }
  return own;
}

void Launch::follow(const oclgrind::WorkItem& item, const llvm::Instruction& step) {
  worker_running(item).iterations.follow(step);
}

void Launch::add(const oclgrind::WorkItem& item, size_t address, size_t bytes, AccessKind kind) {
  Worker& own = worker_running(item);
  const llvm::Instruction* instruction = item.getCurrentInstruction();
  add(own, instruction, own.iterations.of(*instruction), address, bytes, kind);
}

// As a GPU does it: the work-items take the elements by turns.
void Launch::add(const oclgrind::WorkGroup& group, size_t address, size_t bytes, AccessKind kind) {
  Worker& own = worker();
  own.item = nullptr;
  own.place_in_group = own.copied_elements++ % volume(own.group_size);
  own.counter.move_to(own.place_in_group);
  add(own, group.getCurrentBarrier(), /*iteration=*/0, address, bytes, kind);
}

inline void Launch::add(Worker& worker, const llvm::Instruction* instruction, uint64_t iteration,
                        size_t address, size_t bytes, AccessKind kind) {
  if (bytes == 0) return;
  const Buffers::Place place = buffers_.place_of(address);
  const auto size = static_cast<uint32_t>(std::min<size_t>(bytes, UINT32_MAX));
  worker.counter.count(instruction, iteration, place, size, kind);
  if (trace_limit_ == 0) return;
  worker.trace.push_back(capture::TracedAccess{
      place.address(),
      static_cast<uint32_t>(worker.first_warp + worker.place_in_group / warp_threads),
      std::min(size, most_traced_bytes),
      static_cast<uint32_t>(worker.place_in_group % warp_threads), kind});
  if (worker.trace.size() == trace_batch) write_trace(worker);
}

void Launch::write_trace(Worker& worker) {
  const uint64_t first = offered_to_trace.fetch_add(worker.trace.size());
  const size_t kept = std::min(worker.trace.size(), trace_limit_ - std::min(first, trace_limit_));
  capture::write_trace({record_.id, first}, {worker.trace.data(), kept});
  untraced_ += worker.trace.size() - kept;
  worker.trace.clear();
}

void Launch::write_counts() const {
  std::map<uint64_t, AccessCounts> by_buffer;
  std::map<std::pair<uint64_t, SourceLine>, AccessCounts> by_line;
  for (const Worker& worker : workers_) {
    for (const auto& [key, site] : worker.counter.sites) {
      by_buffer[key.base] += site.counts;
      const SourceLine source = source_line_of(key.instruction);
      if (source.line != 0) by_line[{key.base, source}] += site.counts;
    }
  }
  for (const auto& [base, counts] : by_buffer)
    capture::write(capture::AccessSummaryRecord{record_.id, base, 0, counts});
  for (const auto& [key, counts] : by_line) {
    const auto& [base, source] = key;
    capture::write(capture::AccessSiteRecord{record_.id, base, capture::name_id(source.file),
                                             source.line, counts});
  }
}

void Launch::write_blocks() const {
  std::map<uint64_t, Counter::Blocks> sums;
  for (const Worker& worker : workers_) {
    for (const auto& [base, blocks] : worker.counter.blocks_by_base) {
      Counter::Blocks& sum = sums[base];
      sum.shift = blocks.shift;
      sum.counts.resize(blocks.counts.size());
      for (size_t i = 0; i < blocks.counts.size(); ++i) {
        sum.counts[i].loads += blocks.counts[i].loads;
        sum.counts[i].stores += blocks.counts[i].stores;
        sum.counts[i].atomics += blocks.counts[i].atomics;
      }
    }
  }
  for (const auto& [base, blocks] : sums)
    capture::write_blocks({record_.id, base, uint64_t{1} << blocks.shift}, blocks.counts);
}

void Launch::finish() {
  uint64_t groups_done = 0;
  for (Worker& worker : workers_) {
    worker.counter.end_warp();
    write_trace(worker);
    groups_done += worker.groups_done;
  }
  write_counts();
  write_blocks();
  // Oclgrind skips groups in its quick mode, and after an instruction that it cannot run.
  if (groups_done < volume(invocation_.getNumGroups()))
    record_.coverage = capture::Coverage::partial;
  record_.untraced = untraced_;
  capture::write(record_);
}

}  // namespace accelkit::simulator
