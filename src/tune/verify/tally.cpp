#include "tune/verify/tally.h"

#include <limits>
#include <numeric>

#include "tune/verify/simd.h"

namespace accelkit::tune::verify {
namespace {

// A compiler may not reorder a sum of doubles, so each of a vector's lanes keeps its own.
constexpr size_t lane_count = 4;
using Lanes = std::array<double, lane_count>;

// Keeps a relative error finite where the golden is zero.
constexpr double least_magnitude = 1e-7;

double sum(const Lanes& lanes) {
  return std::accumulate(lanes.begin(), lanes.end(), 0.0);
}

double larger(double a, double b) {
  return a > b ? a : b;
}

}  // namespace

void Excess::add(const Excess& more) {
  beyond += more.beyond;
  share_sum += more.share_sum;
  largest_share = std::max(largest_share, more.largest_share);
  faint_lead += more.faint_lead;
}

void Spread::add(const Spread& more) {
  largest = std::max(largest, more.largest);
  largest_relative = std::max(largest_relative, more.largest_relative);
  relative_sum += more.relative_sum;
  square_sum += more.square_sum;
}

ACCELKIT_WIDE_VECTORS Excess excess_of(const Block& errors, const Block& golden,
                                       Tolerance tolerance) {
  Lanes beyond{};
  Lanes shares{};
  Lanes largest{};
  Lanes faint_lead{};
  for (size_t i = 0; i < block_length; i += lane_count) {
    for (size_t lane = 0; lane < lane_count; ++lane) {
      const double allowed = tolerance.at(golden[i + lane]);
      const double share = share_of(errors[i + lane], allowed);
      beyond[lane] += std::abs(errors[i + lane]) > allowed ? 1.0 : 0.0;
      shares[lane] += share;
      largest[lane] = larger(largest[lane], std::abs(share));
      const double size = std::abs(golden[i + lane]);
      faint_lead[lane] += (size > 0 ? 1.0 : 0.0) - (size > tolerance.least ? 2.0 : 0.0);
    }
  }
  return {static_cast<uint64_t>(sum(beyond)), sum(shares), std::ranges::max(largest),
          sum(faint_lead)};
}

ACCELKIT_WIDE_VECTORS Spread spread_of(const Block& errors, const Block& golden) {
  Lanes largest{};
  Lanes largest_relative{};
  Lanes relatives{};
  Lanes squares{};
  for (size_t i = 0; i < block_length; i += lane_count) {
    for (size_t lane = 0; lane < lane_count; ++lane) {
      const double error = std::abs(errors[i + lane]);
      const double relative = error / (std::abs(golden[i + lane]) + least_magnitude);
      largest[lane] = larger(largest[lane], error);
      largest_relative[lane] = larger(largest_relative[lane], relative);
      relatives[lane] += relative;
      squares[lane] += error * error;
    }
  }
  return {std::ranges::max(largest), std::ranges::max(largest_relative), sum(relatives),
          sum(squares)};
}

ACCELKIT_WIDE_VECTORS uint64_t count_not_finite(const Block& values) {
  uint64_t count = 0;
  for (const double value : values)
    count += std::abs(value) <= std::numeric_limits<double>::max() ? 0 : 1;
  return count;
}

}  // namespace accelkit::tune::verify
