#include "tune/verify/tally.h"

#include <limits>
#include <numeric>

#include "tune/verify/simd.h"

namespace accelkit::tune::verify {
namespace {

// A compiler may not reorder a sum of doubles, so each of a vector's lanes keeps its own.
constexpr size_t lane_count = 4;
using Lanes = std::array<double, lane_count>;

// This is added to the divisor, to keep a relative error finite where the golden is zero.
constexpr double least_magnitude = 1e-7;

double sum(const Lanes& lanes) {
  return std::accumulate(lanes.begin(), lanes.end(), 0.0);
}

double larger(double a, double b) {
  return a > b ? a : b;
}

double smaller(double a, double b) {
  return a < b ? a : b;
}

// std::hypot is slow, so it is called only where the squares overflow or underflow.
double modulus(double real, double imaginary) {
  const double squares = real * real + imaginary * imaginary;
  if (std::isnormal(squares) || std::isnan(squares)) return std::sqrt(squares);
  return real == 0 && imaginary == 0 ? 0 : std::hypot(real, imaginary);
}

template <size_t Parts>
[[gnu::always_inline]] inline NotFinite not_finite_elements(const Block& values,
                                                            const Block& golden) {
  constexpr double largest = std::numeric_limits<double>::max();
  NotFinite counts;
  for (size_t first = 0; first < block_length; first += Parts) {
    NotFinite element;
    for (size_t part = 0; part < Parts; ++part) {
      const double value = values[first + part];
      const double wanted = golden[first + part];
      const uint64_t is_finite = std::abs(value) <= largest;
      element.output |= (is_finite ^ 1) & uint64_t{value != wanted};
      element.missed |= is_finite & uint64_t{std::abs(wanted) > largest};
      element.golden |= uint64_t{std::isnan(wanted)};
    }
    counts.output += element.output;
    counts.missed += element.missed;
    counts.golden += element.golden;
  }
  return counts;
}

// Pairs are two apart, so that they hold the same part of complex numbers. A quarter of a block
// is enough to tell whether most steps are lost.
[[gnu::always_inline]] inline void count_steps(const Block& errors, const Block& golden,
                                               const Block& sizes, uint64_t block_number,
                                               Precision precision, Variation& variation) {
  constexpr size_t sample_length = block_length / 4 - lane_count;
  const size_t first = block_number % 4 * (block_length / 4);
  uint64_t steps = 0;
  uint64_t lost_steps = 0;
  for (size_t offset = 0; offset < sample_length; ++offset) {
    const size_t i = first + offset;
    const double step = std::abs(golden[i + 2] - golden[i]);
    const double size = std::abs(sizes[i]);
    const double least_step = precision.resolution * size + 2 * precision.underflow;
    // A step counts only where the golden changes direction, since a smooth golden's steps may be
    // finer than a right output's error.
    const uint64_t turns =
        uint64_t{golden[i + 2] > golden[i]} ^ uint64_t { golden[i + 4] > golden[i + 2] };
    const uint64_t is_step = turns & uint64_t{step > least_step} & uint64_t{step < 0.5 * size};
    steps += is_step;
    lost_steps += is_step & uint64_t{std::abs(errors[i + 2] - errors[i]) > 0.5 * step};
  }
  variation.steps = steps;
  variation.lost_steps = lost_steps;
}

}  // namespace

void Excess::add(const Excess& more) {
  beyond += more.beyond;
  share_sum += more.share_sum;
  largest_share = std::max(largest_share, more.largest_share);
}

void Variation::add(const Variation& more) {
  for (const size_t part : {0, 1}) {
    lowest[part] = std::min(lowest[part], more.lowest[part]);
    highest[part] = std::max(highest[part], more.highest[part]);
  }
  largest_error = std::max(largest_error, more.largest_error);
  nonzero += more.nonzero;
  unresolved += more.unresolved;
  steps += more.steps;
  lost_steps += more.lost_steps;
}

double Variation::range(bool is_complex) const {
  return is_complex ? std::max(highest[0] - lowest[0], highest[1] - lowest[1])
                    : std::ranges::max(highest) - std::ranges::min(lowest);
}

double Variation::largest_magnitude() const {
  return std::max(std::ranges::max(highest), -std::ranges::min(lowest));
}

void NotFinite::add(const NotFinite& more) {
  output += more.output;
  missed += more.missed;
  golden += more.golden;
  baseline += more.baseline;
}

void Spread::add(const Spread& more) {
  largest = std::max(largest, more.largest);
  largest_relative = std::max(largest_relative, more.largest_relative);
  relative_sum += more.relative_sum;
  square_sum += more.square_sum;
}

ACCELKIT_WIDE_VECTORS Excess excess_of(const Block& errors, const Block& golden,
                                       const Block& least_errors, const Tolerance& tolerance) {
  const Tolerance local{tolerance.absolute, tolerance.relative};
  Lanes beyond{};
  Lanes shares{};
  Lanes largest{};
  for (size_t i = 0; i < block_length; i += lane_count) {
    for (size_t lane = 0; lane < lane_count; ++lane) {
      const double allowed = allowed_error(local, golden[i + lane], least_errors[i + lane]);
      const double share = share_of(errors[i + lane], allowed);
      beyond[lane] += std::abs(errors[i + lane]) > allowed ? 1.0 : 0.0;
      shares[lane] += share;
      largest[lane] = larger(largest[lane], std::abs(share));
    }
  }
  return {static_cast<uint64_t>(sum(beyond)), sum(shares), std::ranges::max(largest)};
}

ACCELKIT_WIDE_VECTORS Variation variation_of(const Block& errors, const Block& golden,
                                             const Block& sizes, size_t length,
                                             uint64_t block_number, const Precision& precision) {
  constexpr double infinity = Variation::infinity;
  Lanes lowest{infinity, infinity, infinity, infinity};
  Lanes highest{-infinity, -infinity, -infinity, -infinity};
  Lanes largest{};
  std::array<uint64_t, lane_count> nonzero{};
  std::array<uint64_t, lane_count> unresolved{};
  const double underflow = precision.underflow;
  const auto add = [&](size_t i, size_t lane) __attribute__((always_inline)) {
    const double value = golden[i + lane];
    const double error = std::abs(errors[i + lane]);
    const double zero_or_nan = value * 0;  // An infinity becomes NaN, which is skipped.
    const double finite = value + zero_or_nan;
    lowest[lane] = smaller(finite, lowest[lane]);
    highest[lane] = larger(finite, highest[lane]);
    largest[lane] = larger(error, largest[lane]);
    const double size = std::abs(sizes[i + lane]);
    const uint64_t is_nonzero = size + zero_or_nan > 0;
    nonzero[lane] += is_nonzero;
    unresolved[lane] += is_nonzero & uint64_t{error > 0.25 * size + underflow};
  };
  const size_t whole = length - length % lane_count;
  for (size_t i = 0; i < whole; i += lane_count) {
    for (size_t lane = 0; lane < lane_count; ++lane) add(i, lane);
  }
  for (size_t lane = 0; whole + lane < length; ++lane) add(whole, lane);
  Variation variation{{std::min(lowest[0], lowest[2]), std::min(lowest[1], lowest[3])},
                      {std::max(highest[0], highest[2]), std::max(highest[1], highest[3])},
                      std::ranges::max(largest),
                      std::accumulate(nonzero.begin(), nonzero.end(), uint64_t{0}),
                      std::accumulate(unresolved.begin(), unresolved.end(), uint64_t{0})};
  count_steps(errors, golden, sizes, block_number, precision, variation);
  return variation;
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

ACCELKIT_WIDE_VECTORS NotFinite count_not_finite(const Block& values, const Block& golden,
                                                 size_t parts) {
  return parts == 2 ? not_finite_elements<2>(values, golden)
                    : not_finite_elements<1>(values, golden);
}

void to_moduli(const Block& values, Block& moduli) {
  for (size_t i = 0; i < block_length; i += 2)
    moduli[i] = moduli[i + 1] = modulus(values[i], values[i + 1]);
}

void to_signed_moduli(Block& errors) {
  for (size_t i = 0; i < block_length; i += 2) {
    errors[i] = std::copysign(modulus(errors[i], errors[i + 1]), errors[i] + errors[i + 1]);
    errors[i + 1] = 0;
  }
}

}  // namespace accelkit::tune::verify
