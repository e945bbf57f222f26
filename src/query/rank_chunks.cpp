#include "query/rank_chunks.h"

#include <cmath>

#include "analysis/launches.h"
#include "analysis/ranges.h"
#include "analysis/roofline/short_names.h"
#include "analysis/roofline/work_classes.h"
#include "analysis/step_numbers.h"
#include "analysis/work_totals.h"
#include "base/key_index.h"
#include "model/labels.h"

namespace accelkit {
namespace {

bool has_field(Kind kind, Field field) {
  return definition_of(field).kinds[static_cast<size_t>(kind)];
}

std::vector<Kind> kinds_of(const TableUse& use) {
  std::vector<Kind> kinds;
  for (const Kind kind : all_kinds) {
    if (use.kinds[static_cast<size_t>(kind)]) kinds.push_back(kind);
  }
  return kinds;
}

// The fields behind the used columns, apart from those that come from a launch.
Fields own_fields(const TableUse& use, Kind kind) {
  Fields fields;
  for (size_t i = 0; i < use.table->columns.size(); ++i) {
    if (!use.has(i)) continue;
    const TableColumn& column = use.table->columns[i];
    if ((column.source == ColumnSource::field || column.is_part_of_stack()) &&
        has_field(kind, column.field))
      fields = fields | Fields{column.field};
    if (column.source == ColumnSource::short_name) fields = fields | Fields{Ref::name};
    if (column.source == ColumnSource::work_class) {
      fields = fields | Fields{Ref::name, Ref::operator_name, Ref::phase};
      if (kind == Kind::kernel) fields = fields | Fields{Ref::exchange};
    }
    if (column.is_cost())
      fields = fields | Fields{Ref::operator_name, Ref::inputs, Ref::device, Value::operator_calls};
    if (column.source == ColumnSource::end) fields = fields | Fields{Value::start, Value::duration};
    if (column.source == ColumnSource::pid || column.source == ColumnSource::tid)
      fields = fields | Fields{owner_column(kind)};
  }
  // A store with no columns keeps no rows, and ids are not stored.
  return fields.without({Ref::id}).empty() ? fields | Fields{Value::duration} : fields;
}

Needs needs_with_launches(const TableUse& use) {
  Needs needs;
  const std::vector<Kind> kinds = kinds_of(use);
  for (const Kind kind : kinds) needs.add(kind, own_fields(use, kind) | Fields{Value::start});
  LaunchIndex::add_needs(needs, kinds);
  return needs;
}

template <class ValueOf>
PackedColumn pack_each(RowRange rows, ValueOf value_of) {
  Column<int64_t> values(rows.size());
  for (RowIndex row = rows.first; row < rows.last; ++row) values[row - rows.first] = value_of(row);
  return PackedColumn(std::span<const int64_t>(values));
}

PackedColumn pack_entries(std::span<const uint32_t> indexes, RowRange rows,
                          std::span<const int64_t> list) {
  return pack_each(rows, [&](RowIndex row) { return list[indexes[row]]; });
}

}  // namespace

bool TableUse::has(ColumnSource source) const {
  for (size_t i = 0; i < table->columns.size(); ++i) {
    if (has(i) && table->columns[i].source == source) return true;
  }
  return false;
}

void TableUse::add_needs(Needs& needs) const {
  for (const Kind kind : kinds_of(*this)) needs.add(kind, own_fields(*this, kind));
  if (has(ColumnSource::flops) || has(ColumnSource::operator_bytes) ||
      has(ColumnSource::time_at_limit))
    add_work_total_needs(needs);
  if (!has(ColumnSource::step)) return;
  Steps::add_needs(needs);
  needs.add(needs_with_launches(*this));
}

RankChunks::RankChunks(const StoredTrace& trace, const std::string& source,
                       const ReportOptions& options, SharedTexts& texts)
    : trace_(trace), options_(options), texts_(texts) {
  for (const Process& process : trace.processes) lists_[List::processes].push_back(process.pid);
  for (const Device& device : trace.devices) lists_[List::devices].push_back(device.physical);
  for (const Thread& thread : trace.threads) {
    lists_[List::threads].push_back(thread.tid);
    thread_pids_.push_back(trace.pid(thread));
  }

  const std::lock_guard lock(texts.mutex);
  const auto add_texts = [&](List list, const auto& entries) {
    std::vector<int64_t>& ids = lists_[list] = {no_value};
    for (size_t i = 1; i < entries.size(); ++i) ids.push_back(texts.names.intern(entries[i]));
  };
  add_texts(List::names, trace.names);
  add_texts(List::copy_directions, copy_directions);
  add_texts(List::exchanges, exchanges);
  add_texts(List::phases, phases);
  for (const RangeStyle style :
       {RangeStyle::push_pop, RangeStyle::start_end, RangeStyle::across_threads})
    lists_[List::range_styles].push_back(texts.names.intern(style_label(style)));
  for (const Kind kind : all_kinds) kind_labels_.push_back(texts.names.intern(kind_label(kind)));
  source_ = texts.names.intern(source);
}

void RankChunks::list_stack_part(ColumnSource part) {
  const Stacks& stacks = trace_.stacks;
  const std::lock_guard lock(texts_.mutex);
  const auto id_of = [&](std::string_view text) {
    return text.empty() ? no_value : int64_t{texts_.names.intern(text)};
  };
  const auto value_of = [&](StackId stack) {
    const Frame& module = stacks.top(stacks.up_to_module(stack));
    const Frame& blamed = stacks.top(stacks.up_to_blamed(stack));
    if (part == ColumnSource::module) return id_of(module.module);
    if (part == ColumnSource::module_class) return id_of(module.module_class);
    if (part == ColumnSource::file) return id_of(blamed.file);
    if (part == ColumnSource::function) return id_of(blamed.function);
    if (part == ColumnSource::line) return blamed.line == 0 ? no_value : int64_t{blamed.line};
    return id_of(stack_text(stacks, stack));
  };
  for (std::vector<int64_t>& values = stack_parts_[part]; values.size() < stacks.size();)
    values.push_back(value_of(values.size()));
}

void RankChunks::list_operators() {
  operators_.emplace();
  const OperatorTotals totals =
      operator_totals(trace_, work_totals(trace_), options_.device_limits);
  for (const OperatorTotal& total : totals.list) {
    if (total.cost)
      operators_->try_emplace({total.operator_name, total.inputs, total.device}, total);
  }
}

PackedColumn RankChunks::pack_cost(ColumnSource cost, const Slice& slice, Kind kind) const {
  const Events& work = slice[kind];
  return pack_each(slice.own(kind), [&](RowIndex row) -> int64_t {
    if (work[Value::operator_calls][row] != 1) return no_value;
    const auto found = operators_->find(
        {work[Ref::operator_name][row], work[Ref::inputs][row], work[Ref::device][row]});
    if (found == operators_->end()) return no_value;
    const OperatorTotal& total = found->second;
    double amount = total.roofline.time();
    if (cost == ColumnSource::time_at_limit && amount == 0) return no_value;
    if (cost == ColumnSource::flops) amount = total.cost->flops - total.cost->masked_flops;
    if (cost == ColumnSource::operator_bytes) amount = total.cost->bytes;
    return amount < 0x1p63 ? std::llround(amount) : no_value;
  });
}

PackedColumn RankChunks::pack_field(Field field, const Slice& slice, Kind kind) const {
  if (!has_field(kind, field)) return constant_column(no_value);
  const RowRange rows = slice.own(kind);
  if (field.bit < value_count)
    return PackedColumn(
        slice[kind][static_cast<Value>(field.bit)].subspan(rows.first, rows.size()));
  const std::span<const uint32_t> indexes = slice[kind][static_cast<Ref>(field.bit - value_count)];
  const List list = definition_of(field).list;
  return list == List::none ? PackedColumn(indexes.subspan(rows.first, rows.size()))
                            : pack_entries(indexes, rows, lists_.at(list));
}

PackedColumn RankChunks::pack_label(ColumnSource label, const Slice& slice, Kind kind) const {
  const Events& events = slice[kind];
  const auto value_of = [&](const WorkTotal& work) {
    const std::lock_guard lock(texts_.mutex);
    const auto [known, is_new] = labels_.try_emplace(
        {static_cast<uint32_t>(label), static_cast<uint32_t>(kind), work.name, work.operator_name,
         static_cast<uint32_t>(work.phase), work.communicates ? 1U : 0U},
        no_value);
    if (is_new && label == ColumnSource::work_class)
      known->second = texts_.names.intern(label_of(class_of(trace_, work)));
    else if (is_new && work.name != 0)
      known->second = texts_.names.intern(short_kernel_name(trace_.names[work.name]));
    return known->second;
  };
  KeyIndex<uint32_t, 4> index;
  std::vector<int64_t> values;
  return pack_each(slice.own(kind), [&](RowIndex row) {
    WorkTotal work{.kind = kind, .name = events[Ref::name][row]};
    if (label == ColumnSource::work_class) {
      work.operator_name = events[Ref::operator_name][row];
      work.phase = static_cast<Phase>(events[Ref::phase][row]);
      work.communicates = kind == Kind::kernel && events[Ref::exchange][row] != 0;
    }
    const uint32_t at =
        index.index_of({work.name, work.operator_name, static_cast<uint32_t>(work.phase),
                        work.communicates ? 1U : 0U});
    if (at == values.size()) values.push_back(value_of(work));
    return values[at];
  });
}

PackedColumn RankChunks::pack(const TableColumn& column, const Slice& slice, Kind kind,
                              const Column<RowIndex>* launches) const {
  const Events& events = slice[kind];
  const RowRange rows = slice.own(kind);
  if (column.is_part_of_stack())
    return pack_entries(events[Ref::stack], rows, stack_parts_.at(column.source));
  if (column.is_cost()) return pack_cost(column.source, slice, kind);
  switch (column.source) {
    case ColumnSource::job:
      return constant_column(source_);
    case ColumnSource::rank:
      return constant_column(trace_.rank);
    case ColumnSource::kind:
      return constant_column(kind_labels_[static_cast<size_t>(kind)]);
    case ColumnSource::field:
      return pack_field(column.field, slice, kind);
    case ColumnSource::end:
      return pack_each(rows, [&](RowIndex row) {
        return events.duration(row) == no_value ? no_value : events.end(row);
      });
    case ColumnSource::pid:
      return is_on_a_thread(kind) ? pack_entries(events[Ref::thread], rows, thread_pids_)
                                  : pack_field(Ref::process, slice, kind);
    case ColumnSource::tid:
      return pack_field(Ref::thread, slice, kind);
    case ColumnSource::work_class:
    case ColumnSource::short_name:
      return pack_label(column.source, slice, kind);
    case ColumnSource::step:
      if (launches == nullptr) break;
      return pack_each(rows, [&, first = first_step_number(trace_, *steps_)](RowIndex row) {
        const RowIndex call = (*launches)[row];
        const size_t step =
            steps_->index_at(call == no_row ? events.start(row) : slice[Kind::call].start(call));
        return step == steps_->list.size() ? no_value : first + static_cast<int64_t>(step);
      });
    default:
      break;
  }
  return constant_column(no_value);
}

Chunk RankChunks::chunk_of(const TableUse& use, const Slice& slice, Kind kind,
                           const Column<RowIndex>* launches) const {
  Chunk chunk{slice.own(kind).size()};
  for (size_t i = 0; i < use.table->columns.size(); ++i) {
    chunk.columns.push_back(use.has(i) ? pack(use.table->columns[i], slice, kind, launches)
                                       : constant_column(no_value));
  }
  return chunk;
}

void RankChunks::list_entries_for(const TableUse& use) {
  for (size_t i = 0; i < use.table->columns.size(); ++i) {
    const TableColumn& column = use.table->columns[i];
    if (use.has(i) && column.is_part_of_stack()) list_stack_part(column.source);
    if (use.has(i) && column.is_cost() && !operators_) list_operators();
  }
}

std::vector<Chunk> RankChunks::of(const TableUse& use) {
  const std::vector<Kind> kinds = kinds_of(use);
  const bool may_have_steps = !trace_[Kind::range].empty() || trace_.stacks.size() > 1;
  const bool finds_steps = may_have_steps && use.has(ColumnSource::step);
  if (finds_steps && !steps_)
    steps_ = find_steps(trace_, survey_devices(trace_), options_.step_range);
  const bool joins = finds_steps && !steps_->list.empty();
  list_entries_for(use);

  Needs needs = joins ? needs_with_launches(use) : Needs();
  for (const Kind kind : kinds) needs.add(kind, own_fields(use, kind));
  std::vector<Chunk> chunks;
  scan_slices(trace_, needs, [&](const Slice& slice, Turn& turn) {
    std::optional<LaunchIndex> index;
    Column<RowIndex> launches;
    if (joins) index.emplace(slice);
    std::vector<Chunk> own;
    for (const Kind kind : kinds) {
      if (slice.own(kind).size() == 0) continue;
      if (joins) launches = index->calls_of(kind);
      own.push_back(chunk_of(use, slice, kind, joins ? &launches : nullptr));
    }
    turn.wait();
    std::ranges::move(own, std::back_inserter(chunks));
  });
  return chunks;
}

}  // namespace accelkit
