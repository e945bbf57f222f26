#include "readers/capture/decoder.h"

#include <algorithm>
#include <unordered_map>

#include "base/error.h"
#include "base/process.h"
#include "readers/capture/device_clock.h"
#include "trace/allocations.h"
#include "trace/transfers.h"

namespace accelkit::capture {
namespace {

std::string transfer_name(Transfer kind) {
  if (kind == Transfer::fill) return "[memset]";
  if (kind == Transfer::map) return "[map]";
  if (kind == Transfer::unmap) return "[unmap]";
  if (kind == Transfer::migrate) return "[migrate]";
  const auto number = static_cast<size_t>(kind);
  return number < copy_directions.size() ? fmt::format("[memcpy {}]", copy_directions[number])
                                         : fmt::format("[memcpy kind {}]", number);
}

int64_t known_size(uint64_t size) {
  return size >= max_time ? no_value : static_cast<int64_t>(size);
}

class Decoder {
 public:
  Decoder(const StoredFile& file, const FileHeader& header, RankBuilder& rank)
      : file_(file),
        header_(header),
        rank_(rank),
        trace_(rank.trace),
        clock_offset_(rank.clock_offset(header)),
        process_(rank.process(header)),
        state_(rank.processes[process_]),
        first_correlation_(state_.last_correlation) {}

  // Threads write side by side, so a name or a device may be defined after its first use.
  void read_definitions() {
    std::vector<DeviceRecord> devices;
    std::map<uint64_t, std::vector<DeviceClock::Sample>> samples;
    file_.for_each_record([&](const StoredRecord& record) {
      if (record.type == RecordType::name) {
        names_[record.as<NameRecord>().id] = trace_.names.intern(record.text);
      } else if (record.type == RecordType::device) {
        devices.push_back(record.as<DeviceRecord>());
      } else if (record.type == RecordType::clock_sample) {
        const auto sample = record.as<ClockSampleRecord>();
        samples[sample.device].push_back({sample.device_time, sample.earliest, sample.latest});
      }
    });
    for (const DeviceRecord& device : devices) {
      devices_[device.id] = {
          rank_.device(text_in(header_.host),
                       text(device.pci).empty() ? text(device.platform) : text(device.pci),
                       device.position, text(device.name)),
          DeviceClock(std::move(samples[device.id]))};
    }
  }

  void read_events() {
    file_.for_each_record([&](const StoredRecord& record) { decode(record); });
    for (const auto& [place, stack] : pushed_) {
      for (const Event& range : stack) rank_.add_open_range(range);
    }
    for (auto& [id, range] : started_) end_started_range(id, range);
    add_allocations(std::move(memory_changes_), last_time_, trace_);
    if (header_.is_batched != 0 && !has_exit_ && header_.stop_reason == StopReason::none)
      ++rank_.unfinished_batches;
    state_.last_time = std::max(state_.last_time, last_time_);
  }

 private:
  struct KnownDevice {
    uint32_t index = 0;
    DeviceClock clock;
  };
  struct RangeEnd {
    int64_t time;
    uint32_t thread;
  };

  void decode(const StoredRecord& record) {
    switch (record.type) {
      case RecordType::thread:
        thread_ = rank_.thread(process_, record.as<ThreadRecord>().tid);
        if (trace_.threads[thread_].name == 0) name_thread(thread_, record.text);
        return;
      case RecordType::thread_name:
        return name_thread(rank_.thread(process_, record.as<ThreadNameRecord>().tid), record.text);
      case RecordType::property:
        if (text(record.as<PropertyRecord>().key) == "program") trace_.program = record.text;
        return;
      case RecordType::exit:
        return add_exit(record.as<ExitRecord>());
      case RecordType::warning:
        trace_.warnings.emplace_back(record.text);
        return;
      case RecordType::call:
        return add_call(record.as<CallRecord>());
      case RecordType::kernel:
        return add_kernel(record.as<KernelRecord>());
      case RecordType::transfer:
        return add_transfer(record.as<TransferRecord>());
      case RecordType::allocation:
        return add_allocation(record.as<AllocationRecord>());
      case RecordType::release:
        return add_release(record.as<ReleaseRecord>());
      case RecordType::range_push:
        return push_range(record.as<RangePushRecord>(), record.text);
      case RecordType::range_pop:
        return pop_range(record.as<RangePopRecord>());
      case RecordType::range_start:
        return start_range(record.as<RangeStartRecord>(), record.text);
      case RecordType::range_end:
        return end_range(record.as<RangeEndRecord>());
      default:  // definitions, what no report reads, and what later releases add
        return;
    }
  }

  [[nodiscard]] accelkit::NameId name(uint64_t id) const {
    const auto known = names_.find(id);
    return known == names_.end() ? 0 : known->second;
  }
  [[nodiscard]] const std::string& text(uint64_t id) const { return trace_.names[name(id)]; }
  [[nodiscard]] bool wants(Kind kind) const { return !trace_[kind].fields().empty(); }

  int64_t job_time(int64_t time, int64_t device_offset = 0) {
    time = add_wrapping(add_wrapping(time, device_offset), clock_offset_);
    if (time <= -max_time / 2 || time >= max_time / 2) file_.fail("it holds an impossible time");
    last_time_ = std::max(last_time_, time);
    return time;
  }

  int64_t correlation(uint64_t id) {
    const int64_t unique = first_correlation_ + static_cast<int64_t>(id % (uint64_t{1} << 40));
    state_.last_correlation = std::max(state_.last_correlation, unique);
    return unique;
  }

  void name_thread(uint32_t thread, std::string_view name) {
    trace_.threads[thread].name = trace_.names.intern(name);
  }

  void add_exit(const ExitRecord& record) {
    const int64_t time = job_time(record.time);
    has_exit_ = true;
    if (text_in(header_.collector) != supervisor_name) return;
    trace_.recording = {job_time(header_.anchor.time), time};
    if (record.signal != 0) {
      trace_.warnings.push_back(
          fmt::format("The program {}.", ExitStatus{record.code, record.signal}.describe()));
    }
  }

  void add_call(const CallRecord& record) {
    Event event;
    event[Value::start] = job_time(record.start);
    event[Value::duration] = job_time(record.end) - event[Value::start];
    event[Value::correlation] = correlation(record.correlation);
    event[Value::result] = record.result;
    event[Ref::name] = name(record.name);
    event[Ref::thread] = thread_;
    trace_[Kind::call].append(event);
    rank_.commands_queued += static_cast<uint32_t>(record.commands);
  }

  Event work_event(const Work& work) {
    const KnownDevice& device = devices_[work.device];
    const int64_t offset = device.clock.offset_at(work.start);
    Event event;
    event[Value::start] = job_time(work.start, offset);
    event[Value::duration] = job_time(work.end, offset) - event[Value::start];
    event[Value::correlation] = correlation(work.correlation);
    event[Value::stream] = work.queue;
    event[Ref::process] = process_;
    event[Ref::device] = device.index;
    ++rank_.commands_timed;
    return event;
  }

  void add_kernel(const KernelRecord& record) {
    static constexpr std::array grid{Value::grid_x, Value::grid_y, Value::grid_z};
    static constexpr std::array block{Value::block_x, Value::block_y, Value::block_z};
    Event event = work_event(record.work);
    event[Ref::name] = name(record.name);
    for (size_t axis = 0; axis < grid.size(); ++axis) {
      event[grid[axis]] = known_size(record.grid[axis]);
      if (record.block[axis] != 0) event[block[axis]] = record.block[axis];
    }
    trace_[Kind::kernel].append(event);
  }

  void add_transfer(const TransferRecord& record) {
    const auto [name, is_new] = transfer_names_.try_emplace(record.kind);
    if (is_new) name->second = trace_.names.intern(transfer_name(record.kind));
    Event event = work_event(record.work);
    event[Ref::name] = name->second;
    event[Value::bytes] = known_size(record.bytes);
    trace_[record.kind == Transfer::fill ? Kind::fill : Kind::copy].append(event);
  }

  void add_allocation(const AllocationRecord& record) {
    const int64_t time = job_time(record.time);
    if (!wants(Kind::allocation) || record.memory == Memory::host) return;
    memory_changes_.push_back({time, true, process_, record.address, known_size(record.bytes),
                               devices_[record.device].index});
  }

  void add_release(const ReleaseRecord& record) {
    const int64_t time = job_time(record.time);
    if (wants(Kind::allocation)) memory_changes_.push_back({time, false, process_, record.address});
  }

  Event range_event(int64_t time, uint64_t domain, std::string_view text, RangeStyle style) {
    Event event;
    event[Value::start] = time;
    event[Value::range_id] = ++rank_.ranges_begun;
    event[Ref::name] = trace_.names.intern(text);
    event[Ref::domain] = name(domain);
    event[Ref::thread] = thread_;
    event[Ref::style] = static_cast<uint32_t>(style);
    return event;
  }

  void push_range(const RangePushRecord& record, std::string_view text) {
    const int64_t time = job_time(record.time);
    if (!wants(Kind::range)) return;
    pushed_[{thread_, record.domain}].push_back(
        range_event(time, record.domain, text, RangeStyle::push_pop));
  }

  // A pop has no push if that came before a fork.
  void pop_range(const RangePopRecord& record) {
    const int64_t time = job_time(record.time);
    std::vector<Event>& stack = pushed_[{thread_, record.domain}];
    if (stack.empty()) return;
    rank_.add_range(stack.back(), time);
    stack.pop_back();
  }

  // The end may be in another thread's chunk, before or after the start.
  void start_range(const RangeStartRecord& record, std::string_view text) {
    const int64_t time = job_time(record.time);
    if (!wants(Kind::range)) return;
    started_[record.id] = range_event(time, record.domain, text, RangeStyle::start_end);
  }

  void end_range(const RangeEndRecord& record) {
    const int64_t time = job_time(record.time);
    if (!wants(Kind::range)) return;
    ends_.try_emplace(record.id, RangeEnd{time, thread_});
    if (auto started = started_.extract(record.id)) end_started_range(record.id, started.mapped());
  }

  void end_started_range(uint64_t id, Event& range) {
    const auto end = ends_.extract(id);
    if (!end) return rank_.add_open_range(range);
    if (end.mapped().thread != range[Ref::thread]) {
      range[Ref::style] = static_cast<uint32_t>(RangeStyle::across_threads);
    }
    rank_.add_range(range, end.mapped().time);
  }

  const StoredFile& file_;
  const FileHeader& header_;
  RankBuilder& rank_;
  Trace& trace_;
  int64_t clock_offset_;
  uint32_t process_;
  RankBuilder::ProcessState& state_;
  int64_t first_correlation_;
  int64_t last_time_ = 0;
  uint32_t thread_ = 0;
  bool has_exit_ = false;
  std::unordered_map<uint64_t, accelkit::NameId> names_;
  std::map<Transfer, accelkit::NameId> transfer_names_;
  std::map<uint32_t, KnownDevice> devices_;
  std::vector<MemoryChange> memory_changes_;
  std::map<std::pair<uint32_t, uint64_t>, std::vector<Event>> pushed_;  // by thread and domain
  std::map<uint64_t, Event> started_;
  std::map<uint64_t, RangeEnd> ends_;
};

}  // namespace

void decode_file(const StoredFile& file, const FileHeader& header, RankBuilder& rank) {
  Decoder decoder(file, header, rank);
  decoder.read_definitions();
  decoder.read_events();
}

}  // namespace accelkit::capture
