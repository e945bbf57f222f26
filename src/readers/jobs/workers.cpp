#include "readers/jobs/workers.h"

#include <set>

#include "model/memory.h"
#include "model/schema.h"
#include "model/slices.h"
#include "readers/jobs/divided_trace.h"

namespace accelkit {
namespace {

// A process with device work or communication.
struct Worker {
  ProcessKey key;
  std::optional<Interval> time;  // from its first work to its last
  bool has_device_work = false;
  int64_t longest_work = -1;
  int64_t device = no_value;  // the number of the one that ran its longest work
};

// The workers that make one rank, in order of time.
struct Rank {
  std::vector<Worker> workers;
  int64_t number = no_value;  // if the file says
};

void add_work(const Slice& trace, Kind kind, std::vector<Worker>& by_process) {
  const Events& events = trace[kind];
  for (RowIndex row = 0; row < events.size(); ++row) {
    Worker& worker = by_process[process_of(trace, kind, events, row)];
    const Interval time{events.start(row), events.end(row)};
    worker.time = hull(worker.time.value_or(time), time);
    if (kind == Kind::communication || time.length() <= worker.longest_work) continue;
    worker.has_device_work = true;
    worker.longest_work = time.length();
    worker.device = trace.devices[events[Ref::device][row]].number;
  }
}

// Returns the workers in order of their start.
std::vector<Worker> find_workers(const SharedFile& file) {
  Needs needs{.memory_parts = memory_part::regions};
  needs.add(device_work, {Value::start, Value::duration, Ref::process, Ref::device});
  needs.add(Kind::communication, {Value::start, Value::duration, Ref::thread});
  const StoredTrace trace = file.read(needs);
  // The reports on memory follow each process by themselves.
  if (trace.memory || trace.is_instrumented) return {};

  std::vector<Worker> workers(trace.processes.size());
  for (size_t i = 0; i < workers.size(); ++i) workers[i].key = key_of(trace, i);
  for_each_slice(trace, needs, [&](const Slice& slice) {
    for (const Kind kind : device_work) add_work(slice, kind, workers);
    add_work(slice, Kind::communication, workers);
  });
  std::erase_if(workers,
                [](const Worker& worker) { return !worker.time || worker.key.pid == no_value; });
  if (!file.work_names_its_process &&
      std::ranges::count(workers, true, &Worker::has_device_work) == 1) {
    return {};
  }
  std::ranges::stable_sort(workers, {}, [](const Worker& worker) { return worker.time->start; });
  return workers;
}

std::vector<Rank> ranks_as_stated(const std::vector<Worker>& workers,
                                  const std::map<int64_t, int64_t>& ranks_by_pid) {
  std::map<int64_t, Rank> by_number;
  for (const Worker& worker : workers) {
    const auto stated = ranks_by_pid.find(worker.key.pid);
    if (stated == ranks_by_pid.end()) continue;
    by_number[stated->second].number = stated->second;
    by_number[stated->second].workers.push_back(worker);
  }
  std::vector<Rank> ranks;
  ranks.reserve(by_number.size());
  for (auto& [number, rank] : by_number) ranks.push_back(std::move(rank));
  return ranks;
}

// Each worker continues a rank whose last worker has finished, if possible one on its own device.
std::vector<Rank> ranks_by_time(const std::vector<Worker>& workers) {
  std::vector<Rank> ranks;
  std::multimap<int64_t, size_t> busy;            // by the time at which they finish
  std::set<std::pair<int64_t, size_t>> finished;  // by device
  for (const Worker& worker : workers) {
    for (; !busy.empty() && busy.begin()->first <= worker.time->start; busy.erase(busy.begin()))
      finished.emplace(ranks[busy.begin()->second].workers.back().device, busy.begin()->second);
    size_t index = ranks.size();
    if (finished.empty()) {
      ranks.emplace_back();
    } else {
      const auto nearest = finished.lower_bound({worker.device, 0});
      index =
          finished.extract(nearest == finished.end() ? finished.begin() : nearest).value().second;
    }
    ranks[index].workers.push_back(worker);
    busy.emplace(worker.time->end, index);
  }
  return ranks;
}

// Launchers give devices to ranks in order, and also start them in order.
void put_in_launch_order(std::vector<Rank>& ranks) {
  std::set<int64_t> devices;
  for (const Rank& rank : ranks) devices.insert(rank.workers.back().device);
  const bool have_own_devices = devices.size() == ranks.size();
  std::ranges::stable_sort(ranks, {}, [&](const Rank& rank) {
    const Worker& last = rank.workers.back();
    return std::pair(have_own_devices ? last.device : 0, last.key);
  });
}

std::vector<Rank> find_ranks(const SharedFile& file) {
  const std::vector<Worker> workers = find_workers(file);
  std::vector<Rank> ranks = ranks_as_stated(workers, file.ranks_by_pid);
  if (ranks.size() > 1) return ranks;
  ranks = ranks_by_time(workers);
  put_in_launch_order(ranks);
  return ranks;
}

// Adds a reader for each rank of a file, with the rank's stated number or no_value.
void add_readers(const SharedFile& file, const std::vector<Rank>& ranks,
                 std::vector<std::pair<RankReader, int64_t>>& readers) {
  if (ranks.size() < 2) {
    readers.emplace_back(file.read,
                         file.ranks_by_pid.empty() ? no_value : file.ranks_by_pid.begin()->second);
    return;
  }
  std::map<ProcessKey, size_t> parts;
  for (size_t part = 0; part < ranks.size(); ++part) {
    for (const Worker& worker : ranks[part].workers) parts[worker.key] = part;
  }
  const auto divided = std::make_shared<DividedTrace>(file.read, std::move(parts), ranks.size());
  for (size_t part = 0; part < ranks.size(); ++part)
    readers.emplace_back(std::bind_front(&DividedTrace::read, divided, part), ranks[part].number);
}

}  // namespace

std::vector<RankReader> divide_into_ranks(const std::vector<SharedFile>& files) {
  std::vector<RankReader> ranks;
  ranks.reserve(files.size());
  for (const SharedFile& file : files) ranks.push_back(file.read);

  std::vector<std::pair<RankReader, int64_t>> readers;
  for (const SharedFile& file : files) {
    add_readers(file, file.may_hold_several_ranks ? find_ranks(file) : std::vector<Rank>(),
                readers);
    // The files of one job are made alike, and searching them all would double the time of a
    // report.
    if (readers.size() == 1) return ranks;
  }

  std::set<int64_t> stated;
  for (const auto& [read, number] : readers) stated.insert(number);
  const bool are_stated = stated.size() == readers.size() && !stated.contains(no_value);
  if (are_stated) std::ranges::sort(readers, {}, [](const auto& reader) { return reader.second; });
  ranks.clear();
  for (const auto& [read, number] : readers) {
    ranks.emplace_back(
        [read = read, rank = are_stated ? number : std::ssize(ranks)](const Needs& needs) {
          StoredTrace trace = read(needs);
          trace.rank = rank;
          return trace;
        });
  }
  return ranks;
}

}  // namespace accelkit
