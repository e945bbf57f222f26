#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <limits>
#include <span>

#include "base/column.h"

namespace accelkit {

// Columns of numbers. Times are nanoseconds from the start of the job; any other number may be
// no_value.
enum class Value : uint8_t {
  start,
  duration,
  correlation,  // within a process, ties device work to the call that launched it
  bytes,
  grid_x,  // in blocks; in work-items when the block size is not known
  grid_y,
  grid_z,
  block_x,
  block_y,
  block_z,
  registers,
  static_shared_bytes,
  dynamic_shared_bytes,
  context,
  green_context,
  stream,
  result,    // what a call returned
  range_id,  // unique among a trace's ranges
  address,
  faults,
  received_bytes,  // of a communication call, whose `bytes` are those that it sends
  communicator,    // the same on all of its ranks
  sequence,        // of a collective, call or kernel, on its communicator; the same on all ranks
  peer,            // a rank; of a copy, the device written, if the source names both ends
  tag,
  is_async,     // of a copy: 1 if an argument of its call is known to have said not to wait
  is_released,  // of an allocation: 1, or 0 if it lasted to the end
  // How many calls the row stands for, if a collector merged a run of empty polls; no_value means
  // one. The duration is then the time inside those calls, without the time between them.
  merged_calls,
  count_
};

// Columns of indexes into the Trace's lists. 0 is each list's entry for "not known".
enum class Ref : uint8_t {
  name,
  domain,         // of a range: a name, empty for the default domain
  source_memory,  // a name such as "Pinned"
  target_memory,
  process,  // of device work
  thread,   // of calls and ranges
  device,
  style,      // a RangeStyle
  direction,  // of a copy: an index into copy_directions
  exchange,   // an Exchange; of a kernel, anything but `other` says that it is communication
  count_
};

enum class RangeStyle : uint32_t { push_pop, start_end, across_threads };

// A row number in one table.
using RowIndex = uint32_t;
inline constexpr RowIndex no_row = std::numeric_limits<RowIndex>::max();

// Readers refuse times beyond these, so that sums and differences of a few cannot overflow.
inline constexpr int64_t max_time = int64_t{1} << 61;  // 73 years

inline constexpr size_t value_count = static_cast<size_t>(Value::count_);
inline constexpr size_t ref_count = static_cast<size_t>(Ref::count_);

// A set of columns.
class Fields {
 public:
  struct Field {
    Field(Value value) : bit(static_cast<size_t>(value)) {}          // NOLINT: implicit
    Field(Ref ref) : bit(value_count + static_cast<size_t>(ref)) {}  // NOLINT: implicit
    size_t bit;
  };

  Fields() = default;
  Fields(std::initializer_list<Field> fields) {
    for (const Field field : fields) bits_.set(field.bit);
  }

  [[nodiscard]] bool has(Field field) const { return bits_[field.bit]; }
  [[nodiscard]] bool empty() const { return bits_.none(); }
  friend Fields operator|(Fields a, const Fields& b) {
    a.bits_ |= b.bits_;
    return a;
  }

 private:
  std::bitset<value_count + ref_count> bits_;
};

// One row, for readers that meet events one at a time.
class Event {
 public:
  Event() { values_.fill(no_value); }

  int64_t& operator[](Value value) { return values_[static_cast<size_t>(value)]; }
  uint32_t& operator[](Ref ref) { return refs_[static_cast<size_t>(ref)]; }

 private:
  friend class Events;
  std::array<int64_t, value_count> values_;
  std::array<uint32_t, ref_count> refs_{};
};

// All events of one kind, column by column, in no particular order. The columns in fields() have
// size() entries and the others are empty.
class Events {
 public:
  explicit Events(Fields fields = {}) : fields_(fields) {}

  [[nodiscard]] const Fields& fields() const { return fields_; }
  [[nodiscard]] RowIndex size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }

  std::span<int64_t> operator[](Value value) { return values_[static_cast<size_t>(value)]; }
  std::span<uint32_t> operator[](Ref ref) { return refs_[static_cast<size_t>(ref)]; }
  std::span<const int64_t> operator[](Value value) const {
    return values_[static_cast<size_t>(value)];
  }
  std::span<const uint32_t> operator[](Ref ref) const { return refs_[static_cast<size_t>(ref)]; }

  [[nodiscard]] int64_t start(RowIndex row) const { return (*this)[Value::start][row]; }
  [[nodiscard]] int64_t duration(RowIndex row) const { return (*this)[Value::duration][row]; }
  [[nodiscard]] int64_t end(RowIndex row) const { return start(row) + duration(row); }

  // How many events the row stands for. It is 1 unless Value::merged_calls was read.
  [[nodiscard]] int64_t instances(RowIndex row) const {
    const std::span<const int64_t> calls = (*this)[Value::merged_calls];
    return calls.empty() || calls[row] < 1 ? 1 : calls[row];
  }

  // These throw Error past no_row - 1 rows. Rows added by resize() are unset.
  void append(const Event& event);
  void append(const Events& more);  // which has all of our columns
  void resize(size_t rows);

  // Copies `count` rows to a lower position.
  void move_rows(RowIndex from, RowIndex to, RowIndex count);

  // Keeps the order. `keep` sees each row once, before that row or any later one has moved.
  void keep_rows(const std::function<bool(RowIndex)>& keep);

 private:
  template <class Visit>
  void for_each_column(Visit visit);

  Fields fields_;
  RowIndex size_ = 0;
  std::array<Column<int64_t>, value_count> values_;
  std::array<Column<uint32_t>, ref_count> refs_;
};

}  // namespace accelkit
