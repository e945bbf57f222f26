#include "engine/input.h"

#include <utility>

#include "base/error.h"
#include "base/status_line.h"
#include "model/coverage_warning.h"

namespace accelkit {
namespace {

// The packed events go first, so that a rank does not stand in memory twice.
Trace unpack_and_release(StoredTrace& stored, const Needs& needs) {
  Trace trace = stored.load(needs);
  stored = StoredTrace();
  return trace;
}

}  // namespace

void Input::scan_ranks(const Needs& needs, const ScanRank& scan, const Shortcut& shortcut) const {
  const Preparation preparation(needs, options, naming);
  for (const std::string& text : job.warnings) warn(text);
  Stage stage("reading " + job.source);
  bool has_told_coverage = false;
  parallel_in_order(job.ranks.size(), [&](size_t index, Turn& turn) {
    StoredTrace trace;
    Merge merge = shortcut ? shortcut(index, trace) : nullptr;
    if (!merge) {
      trace = job.ranks[index](preparation.needs());
      try {
        preparation.apply(trace);
      } catch (const Error& error) {
        throw Error("{}: {}", job.source, error.what());
      }
      merge = scan(trace);
    }
    turn.wait();
    if (index + 1 < job.ranks.size())
      stage.rename(
          fmt::format("reading rank {} of {} in {}", index + 2, job.ranks.size(), job.source));
    *is_instrumented |= trace.is_instrumented;
    for (const std::string& text : trace.warnings) {
      if (text == no_end_warning || text.starts_with(launcher_warning_start)) {
        warn(text);
      } else if (job.ranks.size() == 1 || !text.starts_with(coverage_warning_start)) {
        warn(trace, text);
      } else if (!std::exchange(has_told_coverage, true)) {
        warn(trace, text + " Other ranks may have kept more or less.");
      }
    }
    merge();
  });
}

void Input::for_each_rank(const Needs& needs,
                          const std::function<void(const Trace&)>& visit) const {
  scan_ranks(needs, [&](StoredTrace& stored) {
    return [&] { visit(unpack_and_release(stored, needs)); };
  });
}

void Input::warn(const std::string& text) const {
  warnings->add((show_source && !text.starts_with(job.source + ':') ? job.source + ": " : "") +
                text);
}

void Input::warn(const TraceInfo& trace, const std::string& text) const {
  warn((job.ranks.size() > 1 ? fmt::format("rank {}: ", trace.rank) : "") + text);
}

void Input::warn_of_instrumentation() const {
  warn("Times are left out, since kernels ran instrumented. For times, profile without -t.");
}

Document Input::listing_of(std::vector<Heading> columns, const Needs& needs,
                           std::function<RowSource(StoredTrace&)> rows_of) const {
  if (show_rank) columns.insert(columns.begin(), {"Rank"});
  return document_of(std::move(columns),
                     [*this, needs, rows_of = std::move(rows_of)](const RowSink& sink) {
                       scan_ranks(needs, [&](StoredTrace& trace) {
                         RowSource rows = rows_of(trace);
                         if (show_rank) rows = with_first_cell(std::move(rows), trace.rank);
                         return [&sink, rows = std::move(rows)] { rows(sink); };
                       });
                     });
}

Document Input::listing_by_slice(std::vector<Heading> columns, const Needs& needs,
                                 std::function<void(const Slice&, const RowSink&)> list) const {
  return listing_of(std::move(columns), needs, [needs, list = std::move(list)](StoredTrace& trace) {
    return [&](const RowSink& sink) {
      for_each_slice(trace, needs, [&](const Slice& slice) { list(slice, sink); });
    };
  });
}

Document Input::listing(std::vector<Heading> columns, const Needs& needs,
                        std::function<void(const Trace&, const RowSink&)> list) const {
  return listing_of(
      std::move(columns), needs, [needs, list = std::move(list)](StoredTrace& stored) {
        return [&](const RowSink& sink) { list(unpack_and_release(stored, needs), sink); };
      });
}

}  // namespace accelkit
