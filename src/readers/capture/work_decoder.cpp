#include "readers/capture/work_decoder.h"

#include <fmt/core.h>

#include "model/labels.h"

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

// The list has "Unknown" last, where the records have it first.
std::string_view memory_label(MemoryKind kind) {
  const size_t position = static_cast<size_t>(kind) - 1;
  return position < memory_kinds.size() ? memory_kinds[position] : memory_kinds.back();
}

int64_t unless_zero(uint64_t number) {
  return number == 0 ? no_value : static_cast<int64_t>(number);
}

}  // namespace

Event WorkDecoder::work_event(const Work& work) {
  const FileContext::KnownDevice& device = file_.device(work.device);
  Event event = file_.timed_event(work.start, work.end, device.clock.offset_at(work.start));
  event[Value::correlation] = file_.correlation(work.correlation);
  event[Value::stream] = unless_zero(work.queue);
  event[Ref::device] = device.index;
  return event;
}

void WorkDecoder::add_kernel(const StoredRecord& stored) {
  static constexpr std::array grid{Value::grid_x, Value::grid_y, Value::grid_z};
  static constexpr std::array block{Value::block_x, Value::block_y, Value::block_z};
  const auto record = stored.as<DetailedKernelRecord>();
  const KernelRecord& kernel = record.kernel;
  Event event = work_event(kernel.work);
  event[Ref::name] = file_.kernel_name(kernel.name);
  for (size_t axis = 0; axis < grid.size(); ++axis) {
    event[grid[axis]] = known_size(kernel.grid[axis]);
    event[block[axis]] = unless_zero(kernel.block[axis]);
  }
  if (stored.holds<DetailedKernelRecord>()) {
    event[Value::context] = unless_zero(record.context);
    event[Value::registers] = record.registers;
    event[Value::static_shared_bytes] = record.static_shared_bytes;
    event[Value::dynamic_shared_bytes] = record.dynamic_shared_bytes;
  } else {
    ++file_.rank.commands_timed;
  }
  file_.trace[Kind::kernel].append(event);
}

void WorkDecoder::add_transfer(const DetailedTransferRecord& record, bool is_detailed) {
  const TransferRecord& transfer = record.transfer;
  const bool is_fill = transfer.kind == Transfer::fill;
  Names& names = file_.trace.names;
  const auto [name, is_new] = transfer_names_.try_emplace(transfer.kind);
  if (is_new) name->second = names.intern(transfer_name(transfer.kind));

  Event event = work_event(transfer.work);
  event[Ref::name] = name->second;
  event[Value::bytes] = known_size(transfer.bytes);
  event[Value::is_async] = transfer.is_async;
  event[Ref::direction] = copy_direction(static_cast<int64_t>(transfer.kind));
  if (is_detailed) {
    event[Value::context] = unless_zero(record.context);
    event[Value::address] = unless_zero(record.address);
    event[Ref::source_memory] = names.intern(memory_label(record.source));
    if (!is_fill) event[Ref::target_memory] = names.intern(memory_label(record.target));
  } else {
    ++file_.rank.commands_timed;
  }
  file_.trace[is_fill ? Kind::fill : Kind::copy].append(event);
}

void WorkDecoder::add_synchronization(const SynchronizationRecord& record) {
  Event event = work_event(record.work);
  event[Ref::name] = file_.trace.names.intern(wait_label(static_cast<int64_t>(record.wait)));
  file_.trace[Kind::synchronization].append(event);
}

void WorkDecoder::add_page_fault(const PageFaultRecord& record) {
  Event event = file_.timed_event(record.start, std::max(record.start, record.end));
  event[Value::address] = static_cast<int64_t>(record.address);
  event[Value::faults] = record.faults;
  file_.trace[record.device == 0 ? Kind::host_fault : Kind::device_fault].append(event);
}

}  // namespace accelkit::capture
