#pragma once

#include <set>

#include "engine/input.h"
#include "query/rank_chunks.h"

namespace accelkit {

// The jobs that a query reads.
struct QueryInput {
  std::vector<Job> jobs;
  ReportOptions options;
  std::shared_ptr<Warnings> warnings = std::make_shared<Warnings>();
  // Long work calls this now and then, on any thread. It ends the work by throwing.
  std::function<void()> check_cancelled = [] {};
};

// The rows of the tables that one query uses. A rank is read when its rows are first wanted, and
// only once for all the tables. The ranks of all jobs are counted through, as "parts".
class TableStore {
 public:
  TableStore(const QueryInput& input, std::vector<TableUse> uses);

  // The parts that may hold this rank. It reads the likeliest one of each job.
  std::vector<size_t> parts_of_rank(int64_t rank);

  // `use` is an index into the uses. The chunks last as long as the store.
  const std::vector<Chunk>& chunks(size_t use, size_t part);

  // Reads those of the parts that are missing, side by side.
  void load(std::span<const size_t> parts);

  [[nodiscard]] std::vector<size_t> all_parts() const;

  Names& texts() { return texts_.names; }

  // For the id of each text that has been read, its place in the order of bytes.
  std::span<const int64_t> text_order();

  void check_cancelled() const { check_cancelled_(); }

 private:
  struct Part {
    size_t job;
    size_t index;  // among the job's ranks
    int64_t rank = no_value;
    std::vector<std::vector<Chunk>> chunks_by_use = {};

    [[nodiscard]] bool is_loaded() const { return !chunks_by_use.empty(); }
  };

  void load_ranks(const Input& input, const std::set<size_t>& parts);

  std::vector<TableUse> uses_;
  Needs needs_;
  std::vector<Input> inputs_;
  std::vector<Part> parts_;
  SharedTexts texts_;
  std::vector<std::vector<int64_t>> text_orders_;  // Open cursors may use the earlier ones.
  bool is_text_order_current_ = false;
  std::function<void()> check_cancelled_;
};

// The rows of `select * from table`, without SQLite.
PackedTable load_table(const QueryInput& input, const TableDef& table);

}  // namespace accelkit
