#include "readers/events/vendor_builder.h"

#include "analysis/communication.h"
#include "base/error.h"
#include "model/communication_names.h"
#include "model/kernel_names.h"
#include "model/labels.h"
#include "readers/text/numbers.h"

namespace accelkit {
namespace {

// Unix time reaches this in 2116.
constexpr int64_t latest_time = 2 * max_time - 1;
constexpr int64_t longest_recording = max_time / 2;

bool is_time(int64_t time) {
  return time > -max_time && time < latest_time;
}

// Under ROCm, Kineto may number a device's work by its HSA node, and its properties by its HIP
// index.
void take_common_model(const std::map<int64_t, Device>& described, Device& device) {
  if (described.empty()) return;
  const auto model_of = [](const Device& of) {
    return std::tuple(of.name, of.memory_bytes, of.compute_units);
  };
  const auto model = model_of(described.begin()->second);
  if (std::ranges::all_of(described,
                          [&](const auto& entry) { return model_of(entry.second) == model; }))
    std::tie(device.name, device.memory_bytes, device.compute_units) = model;
}

}  // namespace

Event lasting(int64_t start, int64_t duration) {
  static const Event unknown;  // Copying it is quicker than filling a new one.
  Event event = unknown;
  event[Value::start] = start;
  event[Value::duration] = duration;
  return event;
}

Event between(int64_t start, int64_t end) {
  int64_t duration = 0;
  const bool is_known = end != no_value && !__builtin_sub_overflow(end, start, &duration);
  return lasting(start, is_known ? duration : no_value);
}

void set_shape_from_items(Event& kernel, std::array<int64_t, 3> items,
                          std::array<int64_t, 3> block) {
  for (size_t axis = 0; axis < items.size(); ++axis) {
    const bool divides = items[axis] > 0 && block[axis] > 0;
    kernel[grid_values[axis]] =
        divides ? (items[axis] - 1) / block[axis] + 1 : unless_negative(items[axis]);
    kernel[block_values[axis]] = divides ? block[axis] : no_value;
  }
}

int64_t communicator_number(std::string_view group) {
  if (group.empty()) return no_value;
  constexpr int64_t limit = int64_t{1} << 48;
  const int64_t number = parse_decimal(group);
  if (number >= 0 && number < limit) return number;
  return static_cast<int64_t>(std::hash<std::string_view>{}(group) % limit);
}

int64_t bytes_of(int64_t count, int64_t element_bytes) {
  return count >= 0 && element_bytes > 0 && count < max_time / element_bytes ? count * element_bytes
                                                                             : no_value;
}

int64_t whole_message_bytes(std::string_view collective, int64_t counted, int64_t group_size) {
  const bool is_for_each_rank =
      collective == "allgather" || collective == "reducescatter" || collective == "alltoall";
  return bytes_of(counted, is_for_each_rank ? group_size : 1);
}

// The stores get no window, since a filter's time counts from the job's start, which is not known
// until all has been read.
VendorBuilder::VendorBuilder(const Needs& needs)
    : TraceBuilder({.fields = needs.fields}), needs(needs) {}

void VendorBuilder::want_calls_with_work() {
  const auto wants_ids = [&](Kind kind) { return needs[kind].has(Value::correlation); };
  if (!wants_ids(Kind::call) &&
      (std::ranges::any_of(device_work, wants_ids) || wants_ids(Kind::synchronization)))
    trace[Kind::call] = EventStore(needs.add(Kind::call, {Value::correlation})[Kind::call]);
}

bool VendorBuilder::wants_range(std::string_view text) const {
  return needs.wants_only_collective_operators ? is_collective_operator(text) : wants(Kind::range);
}

NameId VendorBuilder::kernel_name(std::string_view symbol) {
  if (symbol.ends_with(".kd")) symbol.remove_suffix(3);
  const NameId id = name(symbol);
  const auto [spelled, is_new] = spelled_.try_emplace(id);
  if (is_new) spelled->second = name(spell_kernel(trace.names[id], needs.spelling));
  return spelled->second;
}

uint32_t VendorBuilder::process(int64_t pid) {
  return pid == no_value ? 0 : intern_process({pid}, {pid});
}

uint32_t VendorBuilder::thread(int64_t pid, int64_t tid) {
  return intern_thread(process(pid), tid);
}

uint32_t VendorBuilder::device(int64_t key) {
  return key == no_value ? 0 : intern_device({key}, {key, key});
}

void VendorBuilder::name_thread(int64_t pid, int64_t tid, std::string_view text) {
  thread_names_[{pid, tid}] = name(text);
}

void VendorBuilder::describe_process(int64_t key, int64_t pid) {
  pids_[key] = pid;
}

void VendorBuilder::describe_device(int64_t key, const Device& device) {
  descriptions_[key] = device;
}

bool VendorBuilder::observe(Event event) {
  const int64_t start = event[Value::start];
  const int64_t duration = event[Value::duration];
  if (start == no_value || duration < 0) return false;
  widen(start, duration);
  return true;
}

void VendorBuilder::widen(int64_t start, int64_t duration) {
  if (!is_time(start) || duration > longest_recording) {
    throw Error("{}: an event has an impossible time, {} ns from {} ns; record the trace again",
                path, duration, start);
  }
  const Interval interval{start, start + duration};
  extent_ = hull(extent_.value_or(interval), interval);
}

// A trace that counts from its own start may have a real event at 0. That is not so if the event
// has no length, or if the clock has evidently been running for hours.
bool VendorBuilder::is_timed(Kind kind, int64_t start, int64_t duration) const {
  constexpr int64_t hour = 3600'000'000'000;
  if (start == no_value || duration < 0) return false;
  if ((start != 0 && start != -clock_base) || kind == Kind::allocation) return true;
  if (duration == 0) return extent_ && extent_->start <= start;
  return kind == Kind::range || (duration < hour && !(extent_ && extent_->start >= start + hour));
}

bool VendorBuilder::admit(Kind kind, int64_t start, int64_t duration) {
  if (!is_timed(kind, start, duration)) {
    omissions_.count_untimed(kind);
    return false;
  }
  widen(start, duration);
  omissions_.count_timed(kind);
  return wants(kind);
}

bool VendorBuilder::admit_change(const AllocationLog::Change& change) {
  const bool is_wanted = admit(Kind::allocation, lasting(change.time, 0));
  if (is_wanted) allocations.add(change);
  return is_wanted;
}

void VendorBuilder::add_copy(Event event, const Route& route) {
  event[Ref::direction] = route.direction;
  event[Ref::name] = name(fmt::format("[memcpy {}]", copy_directions[route.direction]));
  event[Ref::source_memory] = name(route.source);
  event[Ref::target_memory] = name(route.target);
  add(Kind::copy, event);
}

void VendorBuilder::add_fill(Event event) {
  event[Ref::name] = name("[memset]");
  add(Kind::fill, event);
}

void VendorBuilder::add_range(Event event, std::string_view text, std::string_view domain,
                              RangeStyle style) {
  if (!wants_range(text)) return;
  event[Ref::name] = name(text);
  event[Ref::domain] = name(domain);
  event[Ref::style] = static_cast<uint32_t>(style);
  event[Value::range_id] = ++ranges_;
  add(Kind::range, event);
}

void VendorBuilder::add_communication(Event event, std::string_view function) {
  const Exchange exchange = exchange_of_call(function);
  event[Ref::name] = name(function);
  event[Ref::exchange] = static_cast<uint32_t>(exchange);
  if (exchange != Exchange::collective) event[Value::sequence] = no_value;
  add(Kind::communication, event);
}

// The profiler's own work names no thread of the program.
void VendorBuilder::add_overhead(Event event, std::string_view text) {
  event[Ref::name] = name(text);
  event[Ref::thread] = thread(no_value, no_value);
  add(Kind::overhead, event);
}

void VendorBuilder::set_collective(Event& kernel, std::string_view operation, int64_t bytes) {
  kernel[Value::message_bytes] = bytes;
  if (!needs[Kind::kernel].has(Ref::collective)) return;
  const std::string_view known = collective_named(operation);
  kernel[Ref::collective] = name(known.empty() ? operation : known);
}

void VendorBuilder::add_frame(const Event& event, std::string_view text, FrameLog::Parser* parse) {
  const int64_t duration = event[Value::duration];
  if (is_time(event[Value::start]) && duration >= 0 && duration <= longest_recording)
    frames_.add(event, text, parse);
}

void VendorBuilder::replace_correlations(Kind kind,
                                         const std::function<int64_t(int64_t)>& replace) {
  trace[kind].close();
  trace[kind].update(Value::correlation, {}, [&](Events& events) {
    for (int64_t& correlation : events[Value::correlation]) correlation = replace(correlation);
  });
}

void VendorBuilder::count_unknown(std::string_view type, Event event) {
  if (event[Value::duration] != 0) omissions_.count_unknown(type, event[Value::duration]);
}

void VendorBuilder::note_cut(std::string warning) {
  trace.is_partial = trace.has_losses = true;
  warn(std::move(warning));
}

void VendorBuilder::warn(std::string text) {
  if (std::ranges::count(trace.warnings, text) == 0) trace.warnings.push_back(std::move(text));
}

std::optional<Interval> VendorBuilder::extent() const {
  if (!extent_) return std::nullopt;
  const bool is_possible =
      is_time(clock_base) && extent_->end < latest_time && extent_->length() <= longest_recording &&
      is_time(extent_->start + clock_base) && is_time(extent_->end + clock_base);
  if (!is_possible) {
    throw Error("{}: the events' times, from {} to {} ns, are impossible; record the trace again",
                path, extent_->start, extent_->end);
  }
  return Interval{extent_->start + clock_base, extent_->end + clock_base};
}

// Until here a process's pid is still its key, and threads that name no process have process 0.
void VendorBuilder::finish_lists(uint32_t own_process) {
  for (Thread& thread : std::span(trace.threads).subspan(1)) {
    thread.name = thread_names_[{trace.pid(thread), thread.tid}];
    if (thread.process == 0) thread.process = own_process;
  }
  trace.processes[0].host = name(host);  // A trace with only device work names no other process.
  for (Process& process : std::span(trace.processes).subspan(1)) {
    process.host = name(host);
    if (pids_.contains(process.pid)) process.pid = pids_[process.pid];
  }
  for (const auto& [key, index] : device_indexes()) {
    Device& device = trace.devices[index];
    if (descriptions_.contains(key[0])) {
      device = descriptions_[key[0]];
    } else {
      take_common_model(descriptions_, device);
    }
    if (device.name == 0) device.name = name(device_word);
  }
}

StoredTrace VendorBuilder::finish(int64_t origin) && {
  const Interval recording = extent_.value_or(Interval{});
  allocations.for_each_block(recording, [&](const AllocationLog::Block& block) {
    Event event = between(block.life.start, block.life.end);
    event[Value::bytes] = block.bytes;
    event[Value::is_released] = block.is_released ? 1 : 0;
    event[Ref::device] = device(block.device);
    add(Kind::allocation, event);
  });

  twins.for_each_lone_task([&](const Event& task) { add(Kind::kernel, task); });

  const int64_t zero = extent_ ? origin - clock_base : 0;
  const auto described =
      std::ranges::find(pids_, pid, [](const auto& entry) { return entry.second; });
  const uint32_t own_process = process(described == pids_.end() ? pid : described->first);
  trace.close();
  std::move(frames_).resolve(trace, recording);
  for (EventStore& store : trace.stores) {
    store.shift_starts(-zero);
    if (own_process == 0) continue;
    store.update(Ref::process, {}, [&](Events& events) {
      std::ranges::replace(events[Ref::process], 0U, own_process);
    });
  }
  finish_lists(own_process);
  trace.origin = origin;
  trace.job_size = rank_count;
  trace.recording = {recording.start - zero, recording.end - zero};
  omissions_.tell(trace);
  return std::move(trace);
}

}  // namespace accelkit
