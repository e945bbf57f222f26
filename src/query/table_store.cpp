#include "query/table_store.h"

#include <numeric>

#include "engine/clock_alignment.h"

namespace accelkit {
namespace {

// A rowid is the part's number, followed by 36 bits that count the part's rows.
void number_rows(size_t part, std::vector<Chunk>& chunks) {
  auto rowid = static_cast<int64_t>(part << 36);
  for (Chunk& chunk : chunks) {
    chunk.first_rowid = rowid;
    rowid += chunk.rows;
  }
}

bool has_timestamps(const TableUse& use) {
  for (size_t i = 0; i < use.table->columns.size(); ++i) {
    if (use.has(i) && use.table->columns[i].unit == Unit::timestamp) return true;
  }
  return false;
}

}  // namespace

TableStore::TableStore(const QueryInput& input, std::vector<TableUse> uses)
    : uses_(std::move(uses)), check_cancelled_(input.check_cancelled) {
  for (const TableUse& use : uses_) use.add_needs(needs_);
  ReportOptions options = input.options;
  options.keeps_raw_samples = true;
  options.drops_call_ids = true;
  // Aligning clocks reads every rank, so it is done only if instants matter.
  const bool aligns = options.filter.window || std::ranges::any_of(uses_, has_timestamps);
  for (const Job& job : input.jobs) {
    for (size_t index = 0; index < job.ranks.size(); ++index)
      parts_.push_back({inputs_.size(), index});
    inputs_.push_back({.job = aligns ? with_clocks_aligned(job, options, input.warnings) : job,
                       .options = options,
                       .show_source = input.jobs.size() > 1,
                       .warnings = input.warnings});
  }
}

std::vector<size_t> TableStore::all_parts() const {
  std::vector<size_t> parts(parts_.size());
  std::iota(parts.begin(), parts.end(), 0);
  return parts;
}

// Only reading a rank tells its number, but that is its index unless ranks are missing.
std::vector<size_t> TableStore::parts_of_rank(int64_t rank) {
  std::vector<size_t> parts;
  size_t first = 0;
  for (const Input& input : inputs_) {
    const size_t count = input.job.ranks.size();
    const size_t guess = first + static_cast<size_t>(rank);
    const bool is_plausible = rank >= 0 && static_cast<size_t>(rank) < count;
    if (is_plausible) load({&guess, 1});
    if (is_plausible && parts_[guess].rank == rank) {
      parts.push_back(guess);
    } else {
      for (size_t i = 0; i < count; ++i) parts.push_back(first + i);
    }
    first += count;
  }
  return parts;
}

const std::vector<Chunk>& TableStore::chunks(size_t use, size_t part) {
  if (!parts_[part].is_loaded()) load({&part, 1});
  return parts_[part].chunks_by_use[use];
}

void TableStore::load_ranks(const Input& input, const std::set<size_t>& parts) {
  const size_t first_of_job = *parts.begin() - parts_[*parts.begin()].index;
  is_text_order_current_ = false;
  auto next = parts.begin();  // Merges come in order of rank.
  const auto scan = [&](StoredTrace& trace) -> Input::Merge {
    check_cancelled_();
    if (trace.is_instrumented) trace.warnings.emplace_back(instrumented_times_warning);
    RankChunks rank(trace, input.job.source, input.options, texts_);
    std::vector<std::vector<Chunk>> chunks;
    for (const TableUse& use : uses_) chunks.push_back(rank.of(use));
    return [&, chunks = std::move(chunks)]() mutable {
      const size_t index = *next++;
      for (std::vector<Chunk>& table : chunks) number_rows(index, table);
      parts_[index].rank = trace.rank;
      parts_[index].chunks_by_use = std::move(chunks);
    };
  };
  input.scan_ranks(needs_, scan, [&](size_t index, TraceInfo& /*trace*/) {
    return parts.contains(first_of_job + index) ? Input::Merge() : [] {};
  });
}

void TableStore::load(std::span<const size_t> parts) {
  std::map<size_t, std::set<size_t>> missing_by_job;
  for (const size_t part : parts) {
    if (!parts_[part].is_loaded()) missing_by_job[parts_[part].job].insert(part);
  }
  for (const auto& [job, missing] : missing_by_job) load_ranks(inputs_[job], missing);
}

std::span<const int64_t> TableStore::text_order() {
  const Names& names = texts_.names;
  if (is_text_order_current_) return text_orders_.back();
  std::vector<std::pair<std::string_view, NameId>> sorted;
  sorted.reserve(names.size());
  for (NameId id = 0; id < names.size(); ++id) sorted.emplace_back(names[id], id);
  std::ranges::sort(sorted);
  std::vector<int64_t>& order = text_orders_.emplace_back(sorted.size());
  for (size_t place = 0; place < sorted.size(); ++place)
    order[sorted[place].second] = static_cast<int64_t>(place);
  is_text_order_current_ = true;
  return order;
}

PackedTable load_table(const QueryInput& input, const TableDef& table) {
  PackedTable packed;
  TableUse use{&table, 0, table.kinds};
  for (size_t i = 0; i < table.columns.size(); ++i) {
    if (!table.columns[i].is_shown(input.jobs.size())) continue;
    use.columns |= uint64_t{1} << i;
    packed.columns.push_back({std::string(table.columns[i].name), table.columns[i].type});
  }
  TableStore store(input, {use});
  store.load(store.all_parts());
  for (const size_t part : store.all_parts()) {
    for (const Chunk& chunk : store.chunks(0, part)) {
      Chunk& shown = packed.chunks.emplace_back(Chunk{chunk.rows});
      for (size_t i = 0; i < chunk.columns.size(); ++i) {
        if (use.has(i)) shown.columns.push_back(chunk.columns[i]);
      }
    }
  }
  packed.texts = store.texts();
  return packed;
}

}  // namespace accelkit
