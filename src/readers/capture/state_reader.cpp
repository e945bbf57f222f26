#include "readers/capture/state_reader.h"

#include <algorithm>

#include "base/parallel.h"
#include "readers/capture/file_context.h"
#include "readers/capture/file_state.h"

namespace accelkit::capture {
namespace {

static_assert(static_cast<int>(CallRole::sample) == static_cast<int>(CallSort::sample));

// Turns the times of one file into the job's. The state has no checksum, so any value must be safe.
class FileClock {
 public:
  FileClock(const FileHeader& header, int64_t job_start)
      : offset_(subtract_wrapping(subtract_wrapping(header.anchor.unix_time, job_start),
                                  header.anchor.time)) {}

  int64_t operator()(int64_t time) const {
    return std::clamp(add_wrapping(time, offset_), -max_time, max_time);
  }

 private:
  int64_t offset_;
};

CurrentCall decode_call(const CallState& slot, FileState& file, FileClock clock) {
  return {.role = static_cast<CallSort>(slot.role),
          .name = file.text(slot.name),
          .start = clock(slot.start),
          .end = slot.end != 0 ? clock(slot.end) : no_value,
          .stack = file.stacks.stack(slot.stack),
          .tid = slot.tid,
          .communicator = communicator_id(slot.communicator),
          .sequence = known_count(slot.sequence),
          .bytes = known_size(slot.bytes),
          .peer = slot.peer >= 0 ? slot.peer : no_value,
          .tag = slot.tag >= 0 ? slot.tag : no_value};
}

void add_calls(FileState& file, FileClock clock, ProcessState& process) {
  for (const CallState& slot : file.live.slots) {
    if (slot.start == 0 || slot.role == CallRole::none || slot.role > CallRole::sample) continue;
    process.calls.push_back(decode_call(slot, file, clock));
    if (const int64_t time = progress_time(slot))
      process.last_progress = std::max(process.last_progress, clock(time));
  }
  for (const auto& [id, membership] : file.communicators) {
    const auto& [ranks, own_rank] = membership;
    process.communicators[communicator_id(id)] = {known_count(ranks),
                                                  known_size(own_rank.value_or(unknown_bytes))};
  }
}

void add_ending(FileState& file, FileClock clock, ProcessState& process) {
  for (const auto& [time, entry] : file.fatal_events) {
    const auto& [event, name] = entry;
    if (event.cause > FatalCause::abort) continue;
    process.fatal_events.push_back({static_cast<FatalEvent::Cause>(event.cause), clock(time),
                                    event.number, name, file.stacks.stack(event.stack), event.tid});
  }
  std::ranges::sort(process.fatal_events, {}, &FatalEvent::time);
  if (file.exit) process.exit_time = std::max(process.exit_time, clock(file.exit->time));
}

void add_progress(const FileState& file, FileClock clock, RankState& rank) {
  if (const StepState& steps = file.live.steps; steps.finished > rank.steps.finished) {
    rank.steps = {std::min(steps.finished, max_time), clock(steps.last_end),
                  known_count(steps.last_duration), known_count(steps.longest_duration)};
  }
}

int64_t last_sign_of_life(const FileState& file, const FileHeader& header, FileClock clock) {
  int64_t time = std::max(header.anchor.time, file.exit ? file.exit->time : 0);
  for (const CallState& slot : file.live.slots) {
    if (slot.start != 0 && slot.role <= CallRole::heartbeat)
      time = std::max({time, slot.start, slot.end});
  }
  return clock(time);
}

int64_t time_asleep(const FileState& monitor, FileClock clock) {
  for (const CallState& slot : monitor.live.slots) {
    if (slot.start != 0 && slot.role == CallRole::asleep)
      return clock(slot.end) - clock(slot.start);
  }
  return 0;
}

// Adds what the monitor saw of a process from outside.
void add_observations(FileState& monitor, FileClock clock, uint64_t start_ticks,
                      ProcessState& process) {
  const auto pid = static_cast<int32_t>(process.pid);
  if (const auto end = monitor.process_ends.find({pid, start_ticks});
      end != monitor.process_ends.end()) {
    process.end_time = clock(end->second.time);
    process.had_oom_kill = end->second.had_oom_kill != 0;
  }
  for (auto entry = monitor.thread_stacks.lower_bound({pid, 0});
       entry != monitor.thread_stacks.end() && entry->first.first == pid; ++entry) {
    const int64_t time = clock(entry->second.time);
    if (time < process.last_progress) continue;
    process.calls.push_back({.role = CallSort::sample,
                             .start = time,
                             .end = time,
                             .stack = monitor.stacks.stack(entry->second.stack),
                             .tid = entry->second.tid});
  }
}

}  // namespace

class StateReader::RankReader {
 public:
  RankState read(uint32_t number, const std::vector<ListedFile>& files,
                 const CaptureListing& capture) {
    read_symbols(files);
    forget_dropped(files);
    RankState rank{.rank = number, .job_size = known_count(capture.rank_count), .stacks = stacks_};
    std::map<std::pair<int32_t, uint64_t>, size_t> indexes;  // by pid and start
    for (const ListedFile& listed : files) {
      if (!listed.header || listed.has_damaged_header || is_from(listed, symbols_collector_name))
        continue;
      const FileHeader& header = *listed.header;
      const FileClock clock(header, capture.job_start);
      FileState& file = files_.try_emplace(listed.path, stacks_, symbols_).first->second;
      file.update(listed.path, header);
      rank.observed_until = std::max(rank.observed_until, last_sign_of_life(file, header, clock));
      if (is_from(listed, supervisor_name) && file.exit) {
        const bool is_own = ran_rank_itself(header, rank.rank, capture.rank_count);
        rank.command_end = {clock(file.exit->time), {file.exit->code, file.exit->signal}, is_own};
        for (const auto& [time, entry] : file.fatal_events)
          rank.command_end->stop = {FatalEvent::Cause::signal, clock(time), entry.first.number};
      }
      if (is_supervisors(listed)) continue;
      rank.host = text_in(header.host);
      const auto [index, is_new] =
          indexes.try_emplace({header.pid, header.process_start_ticks}, rank.processes.size());
      if (is_new) rank.processes.push_back({.pid = header.pid, .start = clock(header.anchor.time)});
      ProcessState& process = rank.processes[index->second];
      process.program = text_in(header.program);
      process.has_rank = header.rank_count > 0;
      add_calls(file, clock, process);
      add_ending(file, clock, process);
      add_progress(file, clock, rank);
    }
    for (const ListedFile& listed : files) {
      if (!is_from(listed, monitor_name) || !files_.contains(listed.path) ||
          text_in(listed.header->host) != rank.host)
        continue;
      rank.time_asleep =
          time_asleep(files_.at(listed.path), FileClock(*listed.header, capture.job_start));
      for (const auto& [identity, index] : indexes) {
        add_observations(files_.at(listed.path), FileClock(*listed.header, capture.job_start),
                         identity.second, rank.processes[index]);
      }
    }
    return rank;
  }

 private:
  void forget_dropped(const std::vector<ListedFile>& files) {
    std::set<std::string_view> paths;
    for (const ListedFile& file : files) paths.insert(file.path);
    std::erase_if(files_, [&](const auto& entry) { return !paths.contains(entry.first); });
  }

  void read_symbols(const std::vector<ListedFile>& files) {
    std::vector<std::string> paths;
    for (const ListedFile& file : files) {
      if (is_from(file, symbols_collector_name)) paths.push_back(file.path);
    }
    if (paths == symbol_paths_) return;
    symbol_paths_ = paths;
    symbols_ = {};
    for (const std::string& path : paths) symbols_.read(StoredFile(path));
    for (auto& [path, file] : files_) file.stacks.forget_resolved();
  }

  Stacks stacks_;
  SymbolTable symbols_;
  std::vector<std::string> symbol_paths_;
  std::map<std::string, FileState> files_;
};

StateReader::StateReader() = default;
StateReader::~StateReader() = default;

std::vector<RankState> StateReader::read(const CaptureListing& capture) {
  std::vector<uint32_t> numbers;
  for (const auto& [number, files] : capture.ranks) {
    numbers.push_back(number);
    if (!ranks_.contains(number)) ranks_[number] = std::make_unique<RankReader>();
  }
  std::vector<RankState> states(numbers.size());
  parallel_for(numbers.size(), [&](size_t index, size_t /*worker*/) {
    const uint32_t number = numbers[index];
    states[index] = ranks_.at(number)->read(number, capture.ranks.at(number), capture);
  });
  return states;
}

}  // namespace accelkit::capture
