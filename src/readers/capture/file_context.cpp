#include "readers/capture/file_context.h"

#include <algorithm>

#include "trace/kernel_names.h"

namespace accelkit::capture {

FileContext::FileContext(const StoredFile& file, const FileHeader& header, RankBuilder& rank)
    : header(header),
      rank(rank),
      trace(rank.trace),
      clock_offset(rank.clock_offset(header)),
      process(rank.process(header)),
      file_(file),
      state_(rank.processes[process]),
      first_correlation_(state_.last_correlation) {
  std::vector<DeviceRecord> devices;
  std::map<uint64_t, std::vector<DeviceClock::Sample>> samples;
  file.for_each_record([&](const StoredRecord& record) {
    if (record.type == RecordType::name) {
      names_[record.as<NameRecord>().id] = trace.names.intern(record.text);
    } else if (record.type == RecordType::device) {
      devices.push_back(record.as<DeviceRecord>());
    } else if (record.type == RecordType::clock_sample) {
      const auto sample = record.as<ClockSampleRecord>();
      samples[sample.device].push_back({sample.device_time, sample.earliest, sample.latest});
    }
  });
  for (const DeviceRecord& device : devices) {
    const std::string& place = text(text(device.pci).empty() ? device.platform : device.pci);
    const uint32_t index =
        rank.device(text_in(header.host), place, device.position, text(device.name));
    trace.devices[index].pci = name(device.pci);
    trace.devices[index].nearby_cpus = name(device.nearby_cpus);
    devices_[device.id] = {index, DeviceClock(std::move(samples[device.id]))};
  }
}

accelkit::NameId FileContext::name(uint64_t id) const {
  const auto known = names_.find(id);
  return known == names_.end() ? 0 : known->second;
}

accelkit::NameId FileContext::kernel_name(uint64_t id) {
  const auto [entry, is_new] = kernel_names_.try_emplace(id);
  if (is_new) entry->second = trace.names.intern(spell_kernel(text(id), rank.spelling));
  return entry->second;
}

int64_t FileContext::job_time(int64_t time, int64_t device_offset) {
  time = add_wrapping(add_wrapping(time, device_offset), clock_offset);
  if (time <= -max_time / 2 || time >= max_time / 2) file_.fail("it holds an impossible time");
  last_time = std::max(last_time, time);
  state_.last_time = std::max(state_.last_time, time);
  return time;
}

int64_t FileContext::correlation(uint64_t id) {
  if (id == 0) return no_value;
  const int64_t unique = first_correlation_ + static_cast<int64_t>(id % (uint64_t{1} << 40));
  state_.last_correlation = std::max(state_.last_correlation, unique);
  return unique;
}

Event FileContext::timed_event(int64_t start, int64_t end, int64_t device_offset) {
  Event event;
  event[Value::start] = job_time(start, device_offset);
  event[Value::duration] = job_time(end, device_offset) - event[Value::start];
  event[Ref::process] = process;
  event[Ref::thread] = thread;
  return event;
}

}  // namespace accelkit::capture
