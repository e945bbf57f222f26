#include "reports/page/roofline_picture.h"

#include <fmt/core.h>

#include <cmath>

#include "base/statistics.h"
#include "reports/page/curves.h"
#include "reports/page/shown_names.h"
#include "reports/page/tones.h"

namespace accelkit {
namespace {

constexpr size_t most_dots = 300;
constexpr size_t most_roofs = 3;

}  // namespace

Input::Merge RooflinePicture::scan(const StoredTrace& trace, const Timeline& timeline) {
  return [this, &trace, operators = timeline.operators] {
    for (const OperatorTotal& total : operators.list)
      add(trace, total, operators.limits[total.device]);
  };
}

void RooflinePicture::add(const TraceInfo& trace, const OperatorTotal& total,
                          const DeviceLimits& limits) {
  const auto time = static_cast<double>(total.time);
  const auto calls = static_cast<double>(total.calls);
  whole_time_ += time;
  if (!total.cost || time <= 0 || calls <= 0) return;
  const double flops = total.cost->flops - total.cost->masked_flops;
  if (!std::isnormal(calls * flops / total.cost->bytes) || flops < 0) return;
  Sums& sums = operators_[{trace.names[total.operator_name], trace.names[total.inputs]}];
  sums.work_class = total.work_class;
  sums.time += time;
  sums.flops += calls * flops;
  sums.bytes += calls * total.cost->bytes;
  sums.time_at_limit += calls * total.roofline.time();
  const Roof roof{total.cost->type, limits.tflops_in(total.cost->type) * 1e12,
                  limits.memory_gb_per_s * 1e9};
  if (roof.flops_per_second > 0 && roof.bytes_per_second > 0) time_under_roof_[roof] += time;
}

void RooflinePicture::add_roofs(Plot& plot) const {
  double left = HUGE_VAL;
  double right = 0;
  for (const Plot::Series& series : plot.series) {
    for (const Plot::Point& point : series.points) {
      left = std::min(left, point.x);
      right = std::max(right, point.x);
    }
  }
  std::multimap<double, Roof, std::greater<>> by_time;
  for (const auto& [roof, time] : time_under_roof_) by_time.emplace(time, roof);
  keep_first(most_roofs, by_time);
  const auto ridge_of = [](const Roof& roof) {
    return roof.flops_per_second / roof.bytes_per_second;
  };
  for (const auto& [time, roof] : by_time) {
    left = std::min(left, ridge_of(roof) / 2);
    right = std::max(right, ridge_of(roof) * 2);
  }
  for (const auto& [time, roof] : by_time) {
    plot.series.push_back({fmt::format("{}: {:.4g} TFLOP/s, {:.0f} GB/s", roof.type,
                                       roof.flops_per_second / 1e12, roof.bytes_per_second / 1e9),
                           Plot::Style::limit,
                           Tone::call,
                           {{left, left * roof.bytes_per_second},
                            {ridge_of(roof), roof.flops_per_second},
                            {right, roof.flops_per_second}}});
  }
}

void RooflinePicture::finish(Page& page) const {
  if (operators_.empty()) return;
  std::vector<const decltype(operators_)::value_type*> longest;
  for (const auto& entry : operators_) longest.push_back(&entry);
  std::ranges::stable_sort(longest, std::greater(),
                           [](const auto* entry) { return entry->second.time; });
  keep_first(most_dots, longest);

  std::map<WorkClass, std::vector<Plot::Point>> dots;
  double shown_time = 0;
  for (const auto* entry : longest) {
    const auto& [signature, sums] = *entry;
    std::string label =
        fmt::format("{}\n{}\n{:.1f}% of all operators' time", shown_text(signature.first),
                    shown_text(signature.second), percent(sums.time, whole_time_));
    if (sums.time_at_limit > 0)
      label += fmt::format(", at {:.0f}% of the limit", percent(sums.time_at_limit, sums.time));
    dots[sums.work_class].push_back({sums.flops / sums.bytes, sums.flops / sums.time * 1e9,
                                     std::move(label), sums.time / longest[0]->second.time});
    shown_time += sums.time;
  }
  Plot plot{"Operators by shape",
            {.title = "FLOPs for each byte", .is_logarithmic = true},
            {.title = "FLOP/s", .is_logarithmic = true}};
  for (const auto& [work_class, points] : dots) {
    plot.series.push_back(
        {std::string(label_of(work_class)), Plot::Style::dots, tone_of(work_class), points});
  }
  add_roofs(plot);
  page.insert(
      page.end(),
      {SectionTitle{"Roofline"}, plot,
       Caption{fmt::format(
           "A dot's area follows its time, and the dots hold {:.0f}% of all. FLOPs and bytes are "
           "worked out from shapes. {}",
           percent(shown_time, whole_time_),
           time_under_roof_.empty()
               ? "The device's limits are not known; --device-limits can give them."
               : "A large dot far below its line is worth tuning, and one under the slope is "
                 "bound by memory, so it is worth fusing.")}});
}

}  // namespace accelkit
