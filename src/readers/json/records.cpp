#include "readers/json/records.h"

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "base/parallel.h"
#include "readers/json/batch_parser.h"

namespace accelkit::json {
namespace {

// Splitting and visiting are each done by one worker at a time, so more would only wait.
constexpr size_t most_workers = 8;

// Each worker splits off a batch, parses it, and waits for its turn to visit it. A failure also
// waits for its turn, so that all before it is visited, and the first in the file is reported.
class Pipeline {
 public:
  Pipeline(Splitter& splitter, const Selection& selection, const RecordVisitor& visit)
      : splitter_(splitter), selection_(selection), visit_(visit) {}

  void work() {
    BatchParser parser(splitter_, selection_);
    for (Batch batch; !is_over_;) {
      size_t turn = 0;
      bool has_batch = false;
      bool is_refused = false;
      std::optional<uint64_t> replaced;
      std::exception_ptr failure;
      try {
        has_batch = split(batch, turn);
        if (has_batch) replaced = parser.parse(batch);
      } catch (const Malformed&) {
        is_refused = has_batch;
        failure = std::current_exception();
      } catch (...) {
        failure = std::current_exception();
      }

      std::unique_lock lock(visiting_);
      turn_passed_.wait(lock, [&] { return turn == turn_; });
      if (has_batch && !failure && !failure_) failure = visit(parser);
      if (!first_replaced_) first_replaced_ = replaced;
      if (failure && !failure_ && is_refused && !batch.is_mended) refused_batch_ = batch.offset;
      if (!failure_) failure_ = failure;
      if (failure_) is_over_ = true;
      ++turn_;
      turn_passed_.notify_all();
    }
  }

  // Returns the offset of a batch that the parser refused, and that may yet be mended.
  std::optional<uint64_t> finish(std::vector<std::string>& warnings) const {
    if (first_replaced_) {
      warnings.push_back(fmt::format(
          "Control characters or invalid UTF-8 in the file's strings are read as '?'. The first is "
          "at byte {}.",
          *first_replaced_));
    }
    if (failure_ && !refused_batch_) std::rethrow_exception(failure_);
    return refused_batch_;
  }

 private:
  bool split(Batch& batch, size_t& turn) {
    const std::lock_guard lock(splitting_);
    turn = turns_given_++;
    if (has_more_) {
      has_more_ = false;  // stays so if the splitter throws
      has_more_ = splitter_.next_batch(batch);
    }
    if (!has_more_) is_over_ = true;
    return has_more_;
  }

  std::exception_ptr visit(BatchParser& parser) {
    try {
      parser.visit(visit_);
      return nullptr;
    } catch (...) {
      return std::current_exception();
    }
  }

  Splitter& splitter_;
  const Selection& selection_;
  const RecordVisitor& visit_;
  std::atomic<bool> is_over_ = false;

  std::mutex splitting_;
  bool has_more_ = true;
  size_t turns_given_ = 0;

  std::mutex visiting_;
  std::condition_variable turn_passed_;
  size_t turn_ = 0;
  std::optional<uint64_t> first_replaced_;
  std::optional<uint64_t> refused_batch_;
  std::exception_ptr failure_;
};

}  // namespace

void Record::assign(std::span<const Token> tokens) {
  for (const Token& token : tokens_) found_[token.path] = {};
  for (size_t first = 0, end = 0; first < tokens.size(); first = end) {
    const uint32_t path = tokens[first].path;
    for (end = first + 1; end < tokens.size() && tokens[end].path == path;) ++end;
    found_[path] = {&tokens[first], end - first};
  }
  tokens_ = tokens;
}

void read_records(Splitter& splitter, const Selection& selection,
                  std::vector<std::string>& warnings, const RecordVisitor& visit) {
  splitter.enter_array();
  for (;;) {
    Pipeline pipeline(splitter, selection, visit);
    parallel_for(std::min(worker_count(), most_workers), [&](size_t, size_t) { pipeline.work(); });
    const std::optional<uint64_t> refused_batch = pipeline.finish(warnings);
    if (!refused_batch) return;
    splitter.mend_from(*refused_batch);
  }
}

void sample_records(Splitter& splitter, const Selection& selection, const RecordVisitor& visit) {
  splitter.enter_array();
  Batch batch;
  if (!splitter.next_batch(batch)) return;
  BatchParser parser(splitter, selection);
  try {
    parser.parse(batch);
  } catch (const Malformed&) {
    if (batch.is_mended) throw;
    splitter.mend_from(batch.offset);
    if (!splitter.next_batch(batch)) return;
    parser.parse(batch);
  }
  parser.visit(visit);
}

}  // namespace accelkit::json
