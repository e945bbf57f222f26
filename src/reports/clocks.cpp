// How each rank's clock differs from the first rank's.
#include "engine/clock_alignment.h"
#include "reports/report.h"

namespace accelkit {
namespace {

Row row_of(const RankClock& clock, int64_t first_rank) {
  constexpr double ppm = 1e6;
  // A rank that is its own reference, and is not the first, was compared with nothing.
  const bool is_known = clock.reference != clock.rank || clock.rank == first_rank;
  const auto if_known = [&](const Cell& cell) { return is_known ? cell : Cell(); };
  const double drift = clock.correction.slope == 0 ? 0 : clock.correction.inverse().slope;
  return {clock.rank,
          clock.host.empty() ? Cell() : Cell(clock.host),
          if_known(clock.reference),
          if_known(clock.offset),
          if_known(drift * ppm),
          if_known(int64_t{std::llrint(clock.error)}),
          clock.collectives,
          clock.correction.shift_at(clock.start)};
}

Document make(const Input& unaligned) {
  const ClockAlignment alignment(unaligned.job, unaligned.options);
  // Asking for these of any job lets the command's other reports share one reading with this one.
  Needs needs;
  add_collective_needs(needs);
  const std::vector<RankClock>& clocks = alignment.clocks(Preparation(needs, {}, {}).needs());
  std::vector<Row> rows;
  rows.reserve(clocks.size());
  for (const RankClock& clock : clocks) rows.push_back(row_of(clock, clocks[0].rank));

  // This scan of the kept ranks only gathers their warnings.
  Input input = unaligned;
  input.job = alignment.job();
  input.options.filter = {};
  input.scan_ranks({}, [](StoredTrace& /*trace*/) { return [] {}; });
  if (const std::string text = alignment.describe_unaligned(); !text.empty()) input.warn(text);

  Document document = document_of({{"Rank"},
                                   {"Host", Unit::text},
                                   {"Reference"},
                                   {"Offset", Unit::duration},
                                   {"Drift (ppm)"},
                                   {"Error", Unit::duration},
                                   {"Collectives"},
                                   {"Moved By", Unit::duration}},
                                  stored_rows(std::move(rows)));
  if (std::string text = alignment.describe_aligned(); !text.empty())
    document.lead.push_back(std::move(text));
  return document;
}

}  // namespace

const Report clock_listing{.name = "clocks",
                           .short_name = "clocks",
                           .title = "How each rank's clock differs from the first rank's",
                           .make = make};

}  // namespace accelkit
