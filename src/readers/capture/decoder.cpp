#include "readers/capture/decoder.h"

#include <algorithm>

#include "base/error.h"
#include "base/numbers.h"
#include "base/process.h"
#include "capture/window_settings.h"
#include "model/allocations.h"
#include "model/labels.h"
#include "readers/capture/carried_state.h"
#include "readers/capture/damage_tracker.h"
#include "readers/capture/dropped_decoder.h"
#include "readers/capture/memory_decoder.h"
#include "readers/capture/range_decoder.h"
#include "readers/capture/recording_cost.h"
#include "readers/capture/tensor_decoder.h"
#include "readers/capture/work_decoder.h"

namespace accelkit::capture {
namespace {

class Decoder {
 public:
  Decoder(const StoredFile& file, const FileHeader& header, RankBuilder& rank)
      : stored_(file),
        file_(file, header, rank),
        rank_(rank),
        trace_(rank.trace),
        memory_(file_, file.path()) {}

  void visit(const StoredRecord& record) {
    const CarriedState::Verdict verdict = carried_.judge(record);
    if (verdict == CarriedState::Verdict::skip) return;
    try {
      decode(record);
      if (verdict == CarriedState::Verdict::has_ended) require_end(record);
    } catch (const ImpossibleRecord&) {
      skip({record.text_offset - record.body.size() - sizeof(RecordHeader),
            record.body.size() + sizeof(RecordHeader)});
    }
    cost_.count_record();
    damage_.after_record(record.type);
  }

  void skip(const Damage& damage) {
    damage_.add(damage, stored_.current_part());
    ranges_.drop_pushed();
    if (damage.hides_thread) file_.thread = file_.presumed_thread();
  }

  void finish() {
    cost_.charge_thread();
    damage_.finish(has_exit_);
    dropped_.finish();
    release_dropped_allocations();
    ranges_.finish(damage_.found_any());
    memory_.finish(has_exit_ && !damage_.found_any());
    tensors_.finish();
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
    if (text_in(header.collector) == supervisor_name)
      trace_.program_start = bounded(header.anchor.time);
    for (const auto& [start, end] : windows_)
      rank_.windows.push_back({bounded(start), bounded(end)});
  }

 private:
  void decode(const StoredRecord& record) {
    memory_.decode(record);
    switch (record.type) {
      case RecordType::thread:
        cost_.charge_thread();
        file_.thread = rank_.intern_thread(file_.process, record.as<ThreadRecord>().tid);
        if (record.holds<LaneRecord>())
          threads_of_lanes_[record.as<LaneRecord>().lane] = file_.thread;
        if (trace_.threads[file_.thread].name == 0) name_thread(file_.thread, record.text);
        return;
      case RecordType::thread_name:
        return name_thread(rank_.intern_thread(file_.process, record.as<ThreadNameRecord>().tid),
                           record.text);
      case RecordType::property:
        if (file_.text(record.as<PropertyRecord>().key) == "program") trace_.program = record.text;
        if (file_.text(record.as<PropertyRecord>().key) == first_step_property)
          rank_.dropped.detail.first_chosen_step =
              parse_count(std::string(record.text)).value_or(0);
        return;
      case RecordType::cpu_set:
        return set_cpus(record.text);
      case RecordType::exit:
        return add_exit(record.as<ExitRecord>());
      case RecordType::warning:
        trace_.warnings.emplace_back(record.text);
        trace_.has_losses |= record.as<LossWarningRecord>().is_loss != 0;
        return;
      case RecordType::loss:
        rank_.vendor_losses[std::string(record.text)] += record.as<LossRecord>().records;
        return;
      case RecordType::window:
        windows_[record.as<WindowRecord>().start] = record.as<WindowRecord>().end;
        return;
      case RecordType::segment:
        return add_segment(record.as<SegmentRecord>());
      case RecordType::total:
        return dropped_.add_total(record.as<TotalRecord>());
      case RecordType::gap:
        return dropped_.add_gap(record.as<GapRecord>());
      case RecordType::steps:
        return dropped_.add_steps(record.as<StepsRecord>());
      case RecordType::call:
        if (record.chunk == ChunkKind::lasting)
          rank_.dropped.graph_calls.insert(file_.correlation(record.as<CallRecord>().correlation));
        return add_call(record.as<CallWithStackRecord>());
      case RecordType::communication:
        return add_communication(record.as<CommunicationWithStackRecord>());
      case RecordType::kernel:
        return work_.add_kernel(record);
      case RecordType::transfer:
        return work_.add_transfer(record);
      case RecordType::dependency:
        return work_.add_dependency(record.as<DependencyRecord>());
      case RecordType::synchronization:
        return work_.add_synchronization(record.as<SynchronizationRecord>());
      case RecordType::page_fault:
        return work_.add_page_fault(record.as<PageFaultRecord>());
      case RecordType::allocation:
        return add_allocation(record.as<AllocationRecord>());
      case RecordType::release:
        return add_release(record.as<ReleaseRecord>());
      case RecordType::tensor_snapshot:
      case RecordType::lasting_tensor_snapshot:
        return tensors_.add_snapshot(record);
      case RecordType::refused_allocation:
        return tensors_.add_refusal(record.as<RefusedAllocationRecord>());
      case RecordType::range_push:
        return ranges_.push(record.as<DetailedRangePushRecord>(), record.text);
      case RecordType::range_pop:
        return ranges_.pop(record.as<RangePopRecord>());
      case RecordType::operator_push:
        return ranges_.push(record.as<AutogradOperatorPushRecord>());
      case RecordType::operator_pop:
        return ranges_.pop(record.as<OperatorPopRecord>());
      case RecordType::range_start:
        return ranges_.start(record.as<CollectiveRangeStartRecord>(), record.text);
      case RecordType::range_end:
        return ranges_.end(record.as<RangeEndRecord>());
      case RecordType::sample:
        return add_sample(record.as<SampleRecord>());
      default:  // definitions, what no report reads, and what later releases add
        return;
    }
  }

  // The ranges that the lane's start-up left open have ended since, or are carried.
  void add_segment(const SegmentRecord& record) {
    dropped_.add_segment(record);
    const std::filesystem::path segment = stored_.current_part().path();
    if (const std::optional<FileName> name = FileName::parse(segment.filename().native()))
      ranges_.drop_pushed(threads_of_lanes_[name->lane]);
  }

  void require_end(const StoredRecord& record) {
    if (record.type == RecordType::range_start) {
      ranges_.require_end(record.as<RangeStartRecord>().id);
    } else {
      const auto allocation = record.as<AllocationRecord>();
      released_allocations_.emplace(allocation.address, file_.job_time(allocation.time));
    }
  }

  // An allocation whose release was dropped lasts until the start-up's end.
  void release_dropped_allocations() {
    if (released_allocations_.empty()) return;
    std::vector<MemoryChange>& changes = memory_changes_;
    const auto place = [](const MemoryChange& change) {
      return std::pair(change.address, change.time);
    };
    std::ranges::stable_sort(changes, {}, place);
    for (size_t index = 0, count = changes.size(); index < count; ++index) {
      const MemoryChange change = changes[index];
      if (!change.allocates || !released_allocations_.contains(place(change))) continue;
      int64_t end = std::max(change.time, rank_.dropped.start_up_until());
      if (index + 1 < count && changes[index + 1].address == change.address) {
        if (!changes[index + 1].allocates || changes[index + 1].time == change.time) continue;
        end = std::min(end, changes[index + 1].time - 1);
      }
      changes.push_back({end, false, change.process, change.address});
    }
  }

  void name_thread(uint32_t thread, std::string_view name) {
    trace_.threads[thread].name = trace_.names.intern(name);
  }

  void set_cpus(std::string_view mask) {
    std::vector<bool>& cpus = trace_.processes[file_.process].cpus;
    cpus.assign(mask.size() * 8, false);
    for (size_t cpu = 0; cpu < cpus.size(); ++cpu) cpus[cpu] = (mask[cpu / 8] >> cpu % 8 & 1) != 0;
  }

  void add_exit(const ExitRecord& record) {
    const int64_t time_of_detail = file_.latest_time;  // The exit may lie before the detail.
    const int64_t time = file_.job_time(record.time);
    file_.latest_time = time_of_detail;
    has_exit_ = true;
    if (text_in(file_.header.collector) != supervisor_name) return;
    trace_.recording = {file_.job_time(file_.header.anchor.time), time};
    if (const ExitStatus status{record.code, record.signal}; !status.ok()) rank_.failure = status;
  }

  // A record of one call ends before its count, which is then read as 0.
  static void set_merged_calls(Event& event, uint64_t calls) {
    if (calls > 1)
      event[Value::merged_calls] = static_cast<int64_t>(std::min<uint64_t>(calls, UINT32_MAX));
  }

  void add_call(const CallWithStackRecord& stored) {
    const MergedCallsRecord& merged = stored.merged;
    const ReportedCallRecord& record = merged.reported;
    const CallRecord& call = record.call;
    Event event = file_.timed_event(call.start, call.end);
    event[Value::correlation] = file_.correlation(call.correlation);
    event[Value::result] = call.result;
    event[Ref::name] = file_.name(call.name);
    if (record.tid != 0) event[Ref::thread] = rank_.intern_thread(file_.process, record.tid);
    set_merged_calls(event, merged.calls);
    event[Ref::stack] = file_.stack(Kind::call, stored.stack);
    trace_[Kind::call].append(event);
    rank_.commands_queued += static_cast<uint32_t>(call.commands);
  }

  void add_communication(const CommunicationWithStackRecord& stored) {
    const MergedCommunicationRecord& merged = stored.merged;
    const CommunicationRecord& record = merged.communication;
    Event event = file_.timed_event(record.start, record.end);
    event[Ref::name] = file_.name(record.name);
    event[Ref::exchange] =
        std::min<uint32_t>(static_cast<uint32_t>(record.exchange), exchanges.size()) %
        exchanges.size();
    event[Value::bytes] = known_size(record.sent_bytes);
    event[Value::received_bytes] = known_size(record.received_bytes);
    event[Value::communicator] = communicator_id(record.communicator);
    event[Value::group_size] = file_.ranks_of(record.communicator);
    if (record.sequence != 0) event[Value::sequence] = known_size(record.sequence);
    if (record.peer >= 0) event[Value::peer] = record.peer;
    if (record.tag >= 0) event[Value::tag] = record.tag;
    if (merged.tid != 0) event[Ref::thread] = rank_.intern_thread(file_.process, merged.tid);
    set_merged_calls(event, merged.calls);
    event[Ref::stack] = file_.stack(Kind::communication, stored.stack);
    trace_[Kind::communication].append(event);
  }

  void add_sample(const SampleRecord& record) {
    Event event = file_.timed_event(record.start, record.end);
    if (event[Value::duration] < 0) throw ImpossibleRecord();
    event[Ref::thread] = rank_.intern_thread(file_.process, record.tid);
    event[Ref::stack] = file_.stack(Kind::sample, record.stack);
    event[Value::cpu_time] = std::clamp<int64_t>(record.cpu_time, 0, event[Value::duration]);
    trace_[Kind::sample].append(event);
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

  const StoredFile& stored_;
  FileContext file_;
  RankBuilder& rank_;
  StoredTrace& trace_;
  MemoryDecoder memory_;
  RangeDecoder ranges_{file_};
  TensorDecoder tensors_{file_};
  WorkDecoder work_{file_};
  DamageTracker damage_{file_};
  DroppedDecoder dropped_{file_, stored_};
  CarriedState carried_{stored_};
  std::map<uint32_t, uint32_t> threads_of_lanes_;
  std::set<std::pair<uint64_t, int64_t>> released_allocations_;  // by address and time
  RecordingCost cost_{file_};
  bool has_exit_ = false;
  std::vector<MemoryChange> memory_changes_;
  std::map<int64_t, int64_t> windows_;
};

}  // namespace

void decode_file(const StoredFile& file, const FileHeader& header, RankBuilder& rank) {
  Decoder decoder(file, header, rank);
  file.for_each_record({[&](const StoredRecord& record) { decoder.visit(record); },
                        [&](const Damage& damage) { decoder.skip(damage); }});
  decoder.finish();
}

}  // namespace accelkit::capture
