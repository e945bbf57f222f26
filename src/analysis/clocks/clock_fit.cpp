#include "analysis/clocks/clock_fit.h"

#include <algorithm>
#include <vector>

#include "base/statistics.h"
#include "base/t_distribution.h"

namespace accelkit {
namespace {

constexpr size_t least_pairs = 3;
// Linux lets NTP change a clock's rate by at most 500 ppm, and each of the two may be at that
// limit.
constexpr double most_drift = 1000e-6;
// A drift that the pairs are too close together to show is taken to be that of poor crystals.
constexpr double most_hidden_drift = 100e-6;
// This many median distances are three standard deviations of a normal distribution.
constexpr double outlier_distance = 4.5;
// Older traces round their times to microseconds, so a closer pair is never an outlier.
constexpr double least_outlier = 1000;

// `y` is the difference of a pair's times. Both count from the middle pair's, to keep precision.
struct Point {
  double x;
  double y;
};

struct Line {
  double intercept = 0;
  double slope = 0;

  [[nodiscard]] double residual(Point point) const { return point.y - intercept - slope * point.x; }
};

template <class Measure>
double median_of(std::span<const Point> points, Measure measure) {
  std::vector<double> values(points.size());
  std::ranges::transform(points, values.begin(), measure);
  return upper_median(std::move(values));
}

double median_distance(std::span<const Point> points, Line line) {
  return median_of(points, [&](Point point) { return std::abs(line.residual(point)); });
}

// Theil's estimator, which joins each point of the first half to one of the second.
Line median_line(std::span<const Point> points) {
  std::vector<double> slopes;
  for (size_t early = 0, late = points.size() / 2; late < points.size(); ++early, ++late) {
    if (const double run = points[late].x - points[early].x; run > 0)
      slopes.push_back((points[late].y - points[early].y) / run);
  }
  Line line{0, slopes.empty() ? 0 : upper_median(std::move(slopes))};
  line.intercept = median_of(points, [&](Point point) { return line.residual(point); });
  return line;
}

std::vector<Point> inliers_of(std::span<const Point> points, Line line) {
  const double limit = std::max(outlier_distance * median_distance(points, line), least_outlier);
  std::vector<Point> inliers;
  std::ranges::copy_if(points, std::back_inserter(inliers),
                       [&](Point point) { return std::abs(line.residual(point)) <= limit; });
  return inliers;
}

// A least-squares line, with the half-widths of the 99% confidence intervals of its terms.
struct Regression {
  explicit Regression(std::span<const Point> points);

  [[nodiscard]] Line line() const { return {mean.y - slope * mean.x, slope}; }

  Point mean{0, 0};
  double slope = 0;
  double mean_margin = 0;
  double slope_margin = most_drift;
};

Regression::Regression(std::span<const Point> points) {
  const auto count = static_cast<double>(points.size());
  for (const auto [x, y] : points) mean = {mean.x + x / count, mean.y + y / count};
  double xx = 0;
  double xy = 0;
  for (const auto [x, y] : points) {
    xx += (x - mean.x) * (x - mean.x);
    xy += (x - mean.x) * (y - mean.y);
  }
  const bool has_slope = xx > 0 && points.size() > 2;
  if (has_slope) slope = xy / xx;
  double squares = 0;
  for (const Point point : points) squares += std::pow(line().residual(point), 2);
  const double degrees = std::max(count - 2, 1.0);
  const double margin =
      t_quantile(0.99, static_cast<int>(std::min(degrees, 30.0))) * std::sqrt(squares / degrees);
  mean_margin = margin / std::sqrt(count);
  if (has_slope) slope_margin = margin / std::sqrt(xx);
}

// How far the line is from the points in its worst eighth. This shows a clock that was stepped, or
// whose rate changed.
double worst_local_distance(std::span<const Point> points, Line line) {
  constexpr size_t least_in_part = 8;
  const size_t parts = std::clamp<size_t>(points.size() / least_in_part, 1, 8);
  double worst = 0;
  for (size_t part = 0; part < parts; ++part) {
    const size_t first = part * points.size() / parts;
    const size_t last = (part + 1) * points.size() / parts;
    worst = std::max(worst, median_distance(points.subspan(first, last - first), line));
  }
  return worst;
}

}  // namespace

ClockCorrection ClockCorrection::then(const ClockCorrection& next) const {
  return {pivot, next((*this)(pivot)) - pivot, slope + next.slope + slope * next.slope};
}

ClockCorrection ClockCorrection::inverse() const {
  return {pivot + shift, -shift, -slope / (1 + slope)};
}

std::optional<ClockFit> fit_clock(std::span<const TimePair> pairs, Interval span) {
  if (pairs.size() < least_pairs) return std::nullopt;
  const TimePair middle = pairs[pairs.size() / 2];
  const int64_t base = middle.other - middle.own;
  std::vector<Point> points;
  points.reserve(pairs.size());
  for (const auto [own, other] : pairs)
    points.push_back(
        {static_cast<double>(own - middle.own), static_cast<double>(other - own - base)});

  std::vector<Point> inliers = inliers_of(points, median_line(points));
  inliers = inliers_of(points, Regression(inliers).line());
  Regression regression(inliers);
  double drift_error = regression.slope_margin;
  if (std::abs(regression.slope) <= regression.slope_margin) {
    // A slope that is only noise would do harm far from the pairs.
    drift_error += std::abs(regression.slope);
    regression.slope = 0;
  }
  if (std::abs(regression.slope) > most_drift) return std::nullopt;

  const Line line = regression.line();
  const double reach =
      std::max(std::abs(static_cast<double>(span.start - middle.own) - regression.mean.x),
               std::abs(static_cast<double>(span.end - middle.own) - regression.mean.x));
  return ClockFit{{middle.own, base + std::llrint(line.intercept), line.slope},
                  median_distance(points, line),
                  worst_local_distance(points, line) + regression.mean_margin +
                      std::min(drift_error, most_hidden_drift) * reach,
                  std::ssize(inliers)};
}

}  // namespace accelkit
