#include "query/arrow_stream.h"

#include <cerrno>
#include <deque>
#include <map>
#include <mutex>

#include "base/parallel.h"
#include "query/arrow_buffers.h"

namespace accelkit {
namespace {

using SharedBuffers = std::shared_ptr<const ArrowBuffers>;

// The private data of a schema or an array. A consumer may move a child out of its parent, so each
// child has its own.
template <class Node>
struct Owner {
  Owner() = default;
  Owner(const Owner&) = delete;
  Owner& operator=(const Owner&) = delete;
  ~Owner() {
    for (Node& child : children) {
      if (child.release != nullptr) child.release(&child);
    }
  }

  // Makes the node own the owner, and its children.
  static Node attach(std::unique_ptr<Owner> owner, Node node) {
    for (Node& child : owner->children) owner->child_pointers.push_back(&child);
    node.n_children = std::ssize(owner->children);
    node.children = owner->child_pointers.data();
    node.private_data = owner.release();
    node.release = [](Node* released) {
      delete static_cast<Owner*>(released->private_data);
      released->release = nullptr;
    };
    return node;
  }

  std::deque<Node> children;
  std::vector<Node*> child_pointers;
  std::string name;
  SharedBuffers buffers;
  std::array<const void*, 4> buffer_pointers{};
};

ArrowSchema schema_of(const PackedTable& table) {
  auto root = std::make_unique<Owner<ArrowSchema>>();
  for (const PackedTable::Heading& column : table.columns) {
    auto owner = std::make_unique<Owner<ArrowSchema>>();
    owner->name = as_utf8(column.name);
    const ArrowSchema field{.format = column.type == ColumnType::text   ? "vu"
                                      : column.type == ColumnType::real ? "g"
                                                                        : "l",
                            .name = owner->name.c_str(),
                            .flags = arrow_flag_nullable};
    root->children.push_back(Owner<ArrowSchema>::attach(std::move(owner), field));
  }
  return Owner<ArrowSchema>::attach(std::move(root), {.format = "+s", .name = ""});
}

ArrowArray array_of(const SharedBuffers& buffers, ColumnType type, RowIndex rows) {
  auto owner = std::make_unique<Owner<ArrowArray>>();
  owner->buffers = buffers;
  owner->buffer_pointers = {buffers->validity.empty() ? nullptr : buffers->validity.data(),
                            buffers->values.data(), buffers->texts.data(), &buffers->texts_size};
  // A constant column's buffers may be longer than the batch.
  const ArrowArray array{.length = rows,
                         .null_count = std::min<int64_t>(buffers->null_count, rows),
                         .n_buffers = type == ColumnType::text ? 4 : 2,
                         .buffers = owner->buffer_pointers.data()};
  return Owner<ArrowArray>::attach(std::move(owner), array);
}

class Stream {
 public:
  explicit Stream(std::shared_ptr<const PackedTable> table) : table_(std::move(table)) {
    for (const Chunk& chunk : table_->chunks) most_rows_ = std::max(most_rows_, chunk.rows);
  }

  // Runs `work` for one of the stream's callbacks, and returns an errno value.
  template <class Work>
  static int call(ArrowArrayStream* stream, Work work) noexcept {
    Stream& self = *static_cast<Stream*>(stream->private_data);
    try {
      work(self);
      return 0;
    } catch (const std::bad_alloc&) {
      return ENOMEM;
    } catch (const std::exception& error) {
      self.error_ = as_utf8(error.what());
      return EIO;
    }
  }

  [[nodiscard]] const PackedTable& table() const { return *table_; }
  [[nodiscard]] const char* error() const { return error_.empty() ? nullptr : error_.c_str(); }

  // An array that is already released ends the stream.
  ArrowArray next() {
    if (next_chunk_ == table_->chunks.size()) return {};
    if (ready_.empty()) unpack_ahead();
    const RowIndex rows = table_->chunks[next_chunk_++].rows;
    auto root = std::make_unique<Owner<ArrowArray>>();
    for (size_t i = 0; i < table_->columns.size(); ++i)
      root->children.push_back(array_of(ready_.front()[i], table_->columns[i].type, rows));
    ready_.pop_front();
    const ArrowArray batch{.length = rows, .n_buffers = 1, .buffers = root->buffer_pointers.data()};
    return Owner<ArrowArray>::attach(std::move(root), batch);
  }

 private:
  void unpack_ahead() {
    const size_t ahead = std::min<size_t>(4 * worker_count(), 32);
    std::deque<std::vector<SharedBuffers>> batches(
        std::min(ahead, table_->chunks.size() - next_chunk_));
    parallel_for(batches.size(), [&](size_t batch, size_t /*worker*/) {
      const Chunk& chunk = table_->chunks[next_chunk_ + batch];
      for (size_t i = 0; i < chunk.columns.size(); ++i)
        batches[batch].push_back(buffers_of(chunk.columns[i], chunk.rows, table_->columns[i].type));
    });
    ready_ = std::move(batches);
  }

  // Over half of a usual chunk's columns are constant, and batches share those.
  SharedBuffers buffers_of(const PackedColumn& column, RowIndex rows, ColumnType type) {
    const auto make = [&](RowIndex count) {
      return std::make_shared<const ArrowBuffers>(
          arrow_buffers(column, count, type, table_->texts));
    };
    if (!is_constant(column)) return make(rows);
    const std::lock_guard lock(mutex_);
    constexpr size_t most_constants = 64;
    if (constants_.size() == most_constants) constants_.clear();
    SharedBuffers& known = constants_[{type, value_at(column, 0)}];
    if (!known) known = make(most_rows_);
    return known;
  }

  std::shared_ptr<const PackedTable> table_;
  RowIndex most_rows_ = 0;
  size_t next_chunk_ = 0;
  std::deque<std::vector<SharedBuffers>> ready_;
  std::mutex mutex_;
  std::map<std::pair<ColumnType, int64_t>, SharedBuffers> constants_;
  std::string error_;
};

}  // namespace

ArrowArrayStream make_arrow_stream(std::shared_ptr<const PackedTable> table) {
  return {.get_schema =
              [](ArrowArrayStream* stream, ArrowSchema* schema) {
                return Stream::call(stream,
                                    [&](Stream& self) { *schema = schema_of(self.table()); });
              },
          .get_next =
              [](ArrowArrayStream* stream, ArrowArray* batch) {
                return Stream::call(stream, [&](Stream& self) { *batch = self.next(); });
              },
          .get_last_error =
              [](ArrowArrayStream* stream) {
                return static_cast<Stream*>(stream->private_data)->error();
              },
          .release =
              [](ArrowArrayStream* stream) {
                delete static_cast<Stream*>(stream->private_data);
                stream->release = nullptr;
              },
          .private_data = new Stream(std::move(table))};
}

}  // namespace accelkit
