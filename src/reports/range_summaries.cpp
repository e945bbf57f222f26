#include "analysis/ranges.h"
#include "reports/report.h"
#include "reports/summary.h"

namespace accelkit {
namespace {

enum class Styles { both, push_pop, start_end };

template <Styles Wanted>
Document make(const Input& input) {
  Summary all = summarize_slices(
      input, Needs().add(Kind::range, range_fields()), [&](const Slice& trace, Summary& summary) {
        const Events& ranges = trace[Kind::range];
        Column<int64_t> durations(ranges.size());
        for (RowIndex row = 0; row < ranges.size(); ++row) {
          const bool is_pushed = range_style(trace, row) == RangeStyle::push_pop;
          const bool is_wanted =
              Wanted == Styles::both || is_pushed == (Wanted == Styles::push_pop);
          durations[row] = is_wanted ? ranges.duration(row) : no_value;
        }
        const Grouping grouping = group_rows(ranges.size(), [&](RowIndex row) {
          return group_key(ranges[Ref::name][row], ranges[Ref::domain][row],
                           ranges[Ref::style][row]);
        });
        summary.add(durations, grouping, [&](RowIndex row) -> Row {
          if (Wanted != Styles::both) return {range_label(trace, row)};
          return {style_label(range_style(trace, row)), range_label(trace, row)};
        });
      });
  if (Wanted != Styles::both) return time_summary(std::move(all), "Instances", {"Range"});
  return time_summary(std::move(all), "Instances", {"Style", "Range"});
}

}  // namespace

const Report range_summary{.name = "nvtx_sum",
                           .short_name = "ranges",
                           .old_name = "nvtxsum",
                           .title = "Range times",
                           .nsys_title = "NVTX Range Summary",
                           .make = make<Styles::both>};

const Report push_pop_summary{.name = "nvtx_pushpop_sum",
                              .short_name = "pushpop_ranges",
                              .old_name = "nvtxppsum",
                              .title = "Push/pop range times",
                              .nsys_title = "NVTX Push/Pop Range Summary",
                              .make = make<Styles::push_pop>};

const Report start_end_summary{.name = "nvtx_startend_sum",
                               .short_name = "startend_ranges",
                               .old_name = "nvtxsesum",
                               .title = "Start/end range times",
                               .nsys_title = "NVTX Start/End Range Summary",
                               .make = make<Styles::start_end>};

}  // namespace accelkit
