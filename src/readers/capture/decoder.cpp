#include "readers/capture/decoder.h"

#include <algorithm>

#include "base/error.h"
#include "base/process.h"
#include "readers/capture/memory_decoder.h"
#include "readers/capture/range_decoder.h"
#include "readers/capture/work_decoder.h"
#include "trace/allocations.h"
#include "trace/labels.h"

namespace accelkit::capture {
namespace {

class Decoder {
 public:
  Decoder(const StoredFile& file, const FileHeader& header, RankBuilder& rank)
      : file_(file, header, rank), rank_(rank), trace_(rank.trace), memory_(file_, file.path()) {}

  void decode(const StoredRecord& record) {
    memory_.decode(record);
    switch (record.type) {
      case RecordType::thread:
        file_.thread = rank_.thread(file_.process, record.as<ThreadRecord>().tid);
        if (trace_.threads[file_.thread].name == 0) name_thread(file_.thread, record.text);
        return;
      case RecordType::thread_name:
        return name_thread(rank_.thread(file_.process, record.as<ThreadNameRecord>().tid),
                           record.text);
      case RecordType::property:
        if (file_.text(record.as<PropertyRecord>().key) == "program") trace_.program = record.text;
        return;
      case RecordType::cpu_set:
        return set_cpus(record.text);
      case RecordType::exit:
        return add_exit(record.as<ExitRecord>());
      case RecordType::warning:
        trace_.warnings.emplace_back(record.text);
        return;
      case RecordType::loss:
        rank_.vendor_losses[std::string(record.text)] += record.as<LossRecord>().records;
        return;
      case RecordType::window:
        windows_[record.as<WindowRecord>().start] = record.as<WindowRecord>().end;
        return;
      case RecordType::call:
        return add_call(record.as<ReportedCallRecord>());
      case RecordType::communication:
        return add_communication(record.as<CommunicationRecord>());
      case RecordType::kernel:
        return work_.add_kernel(record);
      case RecordType::transfer:
        return work_.add_transfer(record.as<DetailedTransferRecord>(),
                                  record.holds<DetailedTransferRecord>());
      case RecordType::synchronization:
        return work_.add_synchronization(record.as<SynchronizationRecord>());
      case RecordType::page_fault:
        return work_.add_page_fault(record.as<PageFaultRecord>());
      case RecordType::allocation:
        return add_allocation(record.as<AllocationRecord>());
      case RecordType::release:
        return add_release(record.as<ReleaseRecord>());
      case RecordType::range_push:
        return ranges_.push(record.as<RangePushRecord>(), record.text);
      case RecordType::range_pop:
        return ranges_.pop(record.as<RangePopRecord>());
      case RecordType::range_start:
        return ranges_.start(record.as<RangeStartRecord>(), record.text);
      case RecordType::range_end:
        return ranges_.end(record.as<RangeEndRecord>());
      default:  // definitions, what no report reads, and what later releases add
        return;
    }
  }

  void finish() {
    ranges_.finish();
    memory_.finish(has_exit_);
    add_allocations(std::move(memory_changes_), file_.last_time, trace_);
    const FileHeader& header = file_.header;
    if (header.is_batched != 0 && !has_exit_ && header.stop_reason == StopReason::none)
      ++rank_.unfinished_batches;

    if (!has_exit_ && text_in(header.collector) == "cuda") ++rank_.unflushed_processes;

    // A window's ends may lie at the ends of time.
    const auto bounded = [&](int64_t time) {
      return std::clamp(add_wrapping(std::clamp(time, -max_time, max_time), file_.clock_offset),
                        -max_time, max_time);
    };
    for (const auto& [start, end] : windows_)
      rank_.windows.push_back({bounded(start), bounded(end)});
  }

 private:
  void name_thread(uint32_t thread, std::string_view name) {
    trace_.threads[thread].name = trace_.names.intern(name);
  }

  void set_cpus(std::string_view mask) {
    std::vector<bool>& cpus = trace_.processes[file_.process].cpus;
    cpus.assign(mask.size() * 8, false);
    for (size_t cpu = 0; cpu < cpus.size(); ++cpu) cpus[cpu] = (mask[cpu / 8] >> cpu % 8 & 1) != 0;
  }

  void add_exit(const ExitRecord& record) {
    const int64_t time = file_.job_time(record.time);
    has_exit_ = true;
    if (text_in(file_.header.collector) != supervisor_name) return;
    trace_.recording = {file_.job_time(file_.header.anchor.time), time};
    if (record.signal != 0) {
      trace_.warnings.push_back(
          fmt::format("The program {}.", ExitStatus{record.code, record.signal}.describe()));
    }
  }

  void add_call(const ReportedCallRecord& record) {
    const CallRecord& call = record.call;
    Event event = file_.timed_event(call.start, call.end);
    event[Value::correlation] = file_.correlation(call.correlation);
    event[Value::result] = call.result;
    event[Ref::name] = file_.name(call.name);
    if (record.tid != 0) event[Ref::thread] = rank_.thread(file_.process, record.tid);
    trace_[Kind::call].append(event);
    rank_.commands_queued += static_cast<uint32_t>(call.commands);
  }

  void add_communication(const CommunicationRecord& record) {
    Event event = file_.timed_event(record.start, record.end);
    event[Ref::name] = file_.name(record.name);
    event[Ref::exchange] =
        std::min<uint32_t>(static_cast<uint32_t>(record.exchange), exchanges.size()) %
        exchanges.size();
    event[Value::bytes] = known_size(record.sent_bytes);
    event[Value::received_bytes] = known_size(record.received_bytes);
    // Few enough bits that a double, and so a spreadsheet or a JSON parser, holds it exactly.
    if (record.communicator != 0)
      event[Value::communicator] = static_cast<int64_t>(
          (record.communicator ^ record.communicator >> 48) % (uint64_t{1} << 48));
    if (record.sequence != 0) event[Value::sequence] = known_size(record.sequence);
    if (record.peer >= 0) event[Value::peer] = record.peer;
    if (record.tag >= 0) event[Value::tag] = record.tag;
    trace_[Kind::communication].append(event);
  }

  void add_allocation(const AllocationRecord& record) {
    const int64_t time = file_.job_time(record.time);
    if (!file_.wants(Kind::allocation) || record.memory == Memory::host ||
        record.memory == Memory::address_range)
      return;
    memory_changes_.push_back({time, true, file_.process, record.address, known_size(record.bytes),
                               file_.device(record.device).index});
  }

  void add_release(const ReleaseRecord& record) {
    const int64_t time = file_.job_time(record.time);
    if (file_.wants(Kind::allocation))
      memory_changes_.push_back({time, false, file_.process, record.address});
  }

  FileContext file_;
  RankBuilder& rank_;
  Trace& trace_;
  MemoryDecoder memory_;
  RangeDecoder ranges_{file_};
  WorkDecoder work_{file_};
  bool has_exit_ = false;
  std::vector<MemoryChange> memory_changes_;
  std::map<int64_t, int64_t> windows_;
};

}  // namespace

void decode_file(const StoredFile& file, const FileHeader& header, RankBuilder& rank) {
  Decoder decoder(file, header, rank);
  file.for_each_record([&](const StoredRecord& record) { decoder.decode(record); });
  decoder.finish();
}

}  // namespace accelkit::capture
