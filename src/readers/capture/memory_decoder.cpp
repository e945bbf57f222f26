#include "readers/capture/memory_decoder.h"

#include <charconv>

#include "base/error.h"
#include "base/text.h"

namespace accelkit::capture {
namespace {

int64_t bounded(uint64_t number) {
  return static_cast<int64_t>(std::min<uint64_t>(number, max_time));
}

// The model numbers both as the format does. What a later release adds gets the cautious meaning.
Residence residence_of(Memory memory) {
  return memory <= Memory::address_range ? static_cast<Residence>(memory) : Residence::shared;
}

accelkit::Coverage coverage_of(Coverage coverage) {
  return coverage <= Coverage::merged ? static_cast<accelkit::Coverage>(coverage)
                                      : accelkit::Coverage::not_instrumented;
}

Access decoded(const TracedAccess& access) {
  auto kind = accelkit::AccessKind::load;
  if (access.kind == AccessKind::store) kind = accelkit::AccessKind::store;
  if (access.kind == AccessKind::atomic) kind = accelkit::AccessKind::atomic;
  return {access.address, access.bytes, access.warp, access.lane, kind};
}

}  // namespace

MemoryDecoder::MemoryDecoder(FileContext& file, std::string path)
    : file_(file),
      builder_(file.rank.memory),
      path_(std::move(path)),
      parts_(file.rank.memory_parts) {}

void MemoryDecoder::decode(const StoredRecord& record) {
  if (record.type == RecordType::access_setting)
    add_setting(record.as<AccessSettingRecord>(), record.text);
  // Damage may have taken the setting.
  if (record.type == RecordType::access_launch) file_.trace.is_instrumented = true;
  if (wants(memory_part::regions)) decode_region(record);
  if (wants(memory_part::launches)) decode_launch(record);
  if (wants(memory_part::transfers)) decode_transfer(record);
}

void MemoryDecoder::decode_transfer(const StoredRecord& record) {
  if (record.type == RecordType::buffer_transfer) {
    auto transfer = record.as<BufferTransferRecord>();
    transfer.time = file_.job_time(transfer.time);
    builder_.transfers.push_back({file_.process, transfer});
  } else if (record.type == RecordType::communication) {
    const auto call = record.as<CommunicationRecord>();
    if (call.sent_bytes != 0 || call.received_bytes != 0 || call.exchange == Exchange::completion)
      builder_.memory.opaque_calls.emplace_back(file_.process, file_.job_time(call.end));
  }
}

void MemoryDecoder::decode_region(const StoredRecord& record) {
  if (record.type == RecordType::allocation) {
    const auto made = record.as<AllocationRecord>();
    allocations_.push_back({{.address = made.address,
                             .bytes = std::max<int64_t>(known_size(made.bytes), 0),
                             .allocated = file_.job_time(made.time),
                             .device = file_.device(made.device).index,
                             .residence = residence_of(made.memory)},
                            true});
  } else if (record.type == RecordType::tensor_allocation) {
    const auto made = record.as<TensorAllocationRecord>();
    tensors_.push_back({{.address = made.address,
                         .bytes = bounded(made.bytes),
                         .allocated = file_.job_time(made.time),
                         .device = std::max<int64_t>(made.device, host_device)},
                        true});
  } else if (record.type == RecordType::release || record.type == RecordType::tensor_release) {
    const auto gone = record.as<ReleaseRecord>();  // the two are alike
    (record.type == RecordType::release ? allocations_ : tensors_)
        .push_back({{.address = gone.address, .allocated = file_.job_time(gone.time)}, false});
  } else if (record.type == RecordType::property &&
             file_.text(record.as<PropertyRecord>().key) == device_memory_property) {
    int64_t bytes = 0;
    std::from_chars(record.text.begin(), record.text.end(), bytes);
    int64_t& least = builder_.memory.device_bytes;
    if (bytes > 0 && (least == no_value || bytes < least)) least = bytes;
  }
}

void MemoryDecoder::decode_launch(const StoredRecord& record) {
  if (record.type == RecordType::access_launch) {
    add_launch(record.as<AccessLaunchRecord>());
  } else if (record.type == RecordType::access_summary) {
    const auto summary = record.as<AccessSummaryRecord>();
    launches_[summary.launch].stored.summaries.push_back(summary);
  } else if (record.type == RecordType::access_site && wants(memory_part::sites)) {
    auto site = record.as<AccessSiteRecord>();
    site.file = file_.name(site.file);
    launches_[site.launch].stored.sites.push_back(site);
  } else if (record.type == RecordType::access_blocks && wants(memory_part::blocks)) {
    const auto blocks = record.as<AccessBlocksRecord>();
    auto& runs = launches_[blocks.launch].stored.runs;
    for (size_t at = 0; at + sizeof(BlockRun) <= record.text.size(); at += sizeof(BlockRun))
      memcpy(&runs.emplace_back(blocks, BlockRun{}).second, &record.text[at], sizeof(BlockRun));
  } else if (record.type == RecordType::access_trace && wants(memory_part::accesses)) {
    const auto piece = record.as<AccessTraceRecord>();
    launches_[piece.launch].trace.push_back(
        {piece.first, record.text_offset, record.text.size() / sizeof(TracedAccess)});
  }
}

void MemoryDecoder::add_setting(const AccessSettingRecord& record, std::string_view filter) {
  file_.trace.is_instrumented = true;
  if (record.every == 0 || !wants(memory_part::regions)) return;
  MemoryUse& memory = builder_.memory;
  memory.backend = record.backend != 0 ? file_.text(record.backend) : "unknown";
  memory.every = bounded(record.every);
  memory.trace_limit = bounded(record.trace_limit);
  memory.kernel_filter = split(filter, '\n');
  std::erase(memory.kernel_filter, "");
  sees_transfers_ = record.sees_transfers != 0;
}

void MemoryDecoder::add_launch(const AccessLaunchRecord& record) {
  PendingLaunch& pending = launches_[record.id];
  pending.has_ended = true;
  pending.stored.device = file_.device(record.device).index;
  pending.stored.launch = {.time = file_.job_time(record.time),
                           .kernel = file_.kernel_name(record.kernel),
                           .process = file_.process,
                           .thread = file_.rank.intern_thread(file_.process, record.tid),
                           .coverage = coverage_of(record.coverage),
                           .untraced = bounded(record.untraced)};
}

void MemoryDecoder::add_regions(std::vector<Change>& changes, std::vector<Region>& regions) const {
  std::ranges::stable_sort(changes, {}, [](const Change& change) {
    return std::pair(change.region.address, change.region.allocated);
  });
  for (size_t i = 0; i < changes.size(); ++i) {
    if (!changes[i].allocates) continue;
    Region& region = regions.emplace_back(changes[i].region);
    region.process = file_.process;
    if (i + 1 < changes.size() && changes[i + 1].region.address == region.address)
      region.released = changes[i + 1].region.allocated;
  }
}

void MemoryDecoder::finish(bool has_exit) {
  add_regions(allocations_, builder_.memory.allocations);
  add_regions(tensors_, builder_.memory.tensors);
  if (sees_transfers_) {
    bool& is_whole = builder_.is_whole.try_emplace(file_.process, true).first->second;
    is_whole = is_whole && *sees_transfers_ && has_exit && file_.header.lost_records == 0 &&
               file_.header.stop_reason == StopReason::none;
  }
  for (auto& [id, pending] : launches_) {
    if (!pending.has_ended) continue;
    std::ranges::sort(pending.trace, {}, &TracePiece::first);
    if (!pending.trace.empty()) {
      pending.stored.launch.read_accesses =
          [path = path_, pieces = std::move(pending.trace)](const AccessSink& sink) {
            read_trace(InputFile(path), pieces, sink);
          };
    }
    builder_.launches.push_back(std::move(pending.stored));
  }
}

void MemoryDecoder::read_trace(const InputFile& file, std::span<const TracePiece> pieces,
                               const AccessSink& sink) {
  std::vector<TracedAccess> accesses;
  for (const TracePiece& piece : pieces) {
    accesses.resize(piece.accesses);
    const std::span bytes(reinterpret_cast<char*>(accesses.data()),
                          accesses.size() * sizeof(TracedAccess));
    if (file.read(piece.offset, bytes) < bytes.size())
      throw Error("{}: the file shrank while it was being read", file.path());
    for (const TracedAccess& access : accesses) sink(decoded(access));
  }
}

}  // namespace accelkit::capture
