#pragma once

#include <map>
#include <string>

#include "base/process.h"
#include "model/trace_builder.h"
#include "readers/capture/dropped_builder.h"
#include "readers/capture/memory_builder.h"
#include "readers/capture/stored_file.h"
#include "readers/capture/symbol_table.h"

namespace accelkit::capture {

// Collects one rank from a capture, and holds what its files share while they are read. A process
// has a file for each collector and for each program that it executes.
class RankBuilder : public TraceBuilder {
 public:
  struct ProcessState {
    int64_t last_time = 0;
    int64_t last_correlation = 0;              // Ids start again after exec.
    std::map<int64_t, uint32_t> cuda_devices;  // by CUDA's numbers
  };

  // An estimate of what recording cost one of the program's threads.
  struct Overhead {
    int64_t records = 0;
    int64_t nanoseconds = 0;
  };

  RankBuilder(const Needs& needs, int64_t job_start_unix_time);

  // Returns what to add to the file's times. One offset serves a host, so its processes stay in
  // step.
  int64_t clock_offset(const FileHeader& header);

  uint32_t process(const FileHeader& header);
  // `place` is a PCI address or, without one, a platform's name.
  uint32_t device(const std::string& host, const std::string& place, uint32_t position,
                  std::string_view model);

  // Adds a range that never closed. It will end with its process.
  void add_open_range(const Event& range) { open_ranges_.push_back(range); }
  void add_range(Event range, int64_t end);

  StoredTrace finish() &&;

  KernelSpelling spelling;
  uint32_t memory_parts;
  MemoryBuilder memory;
  SymbolTable symbols;
  DroppedBuilder dropped;
  int64_t since = no_value;            // if only the events from this time are wanted
  std::vector<Interval> windows;       // of all its processes; none if the whole run was recorded
  std::vector<Interval> hidden_times;  // whose records were lost to damage
  std::optional<std::vector<Interval>> switched_on;  // with the manual trigger
  std::map<std::string, uint64_t> vendor_losses;     // by cause
  std::map<uint32_t, ProcessState> processes;
  std::map<uint32_t, Overhead> overhead_by_thread;
  std::optional<ExitStatus> failure;  // of the command that `profile` ran, which may be a launcher
  uint64_t further_threads = 0;  // summed over the files: the threads that wrote in it, less one
  int64_t ranges_begun = 0;
  int64_t commands_queued = 0;
  int64_t commands_timed = 0;
  int64_t unflushed_processes = 0;  // whose last records may still have been with CUPTI
  int64_t unfinished_batches = 0;   // files whose last batch may be missing

 private:
  void number_devices();

  int64_t job_start_unix_time_;
  std::vector<Event> open_ranges_;
  std::map<std::pair<std::string, int32_t>, int64_t> clock_offsets_;
};

}  // namespace accelkit::capture
