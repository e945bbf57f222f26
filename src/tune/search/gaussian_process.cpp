#include "tune/search/gaussian_process.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numbers>

namespace accelkit::tune {
namespace {

using Eigen::Index;
using Matrix = Eigen::MatrixXf;
using Vector = Eigen::VectorXf;
using VectorView = Eigen::Map<const Vector>;

// The noise is a fraction of the targets' variance. It also keeps the factorisation stable in
// single precision.
constexpr float noise = 0.01F;

// A feature's weight is the inverse of its length scale. The prior of its logarithm is normal
// around this value, so that each feature matters somewhat until the data say more.
constexpr float usual_log_weight = -0.4F;

// The matrix has a row for each point.
Matrix matrix_of(const std::vector<Features>& points, Index dimensions) {
  Matrix matrix(std::ssize(points), dimensions);
  for (Index row = 0; row < matrix.rows(); ++row)
    matrix.row(row) = VectorView(points[row].data(), dimensions);
  return matrix;
}

// Returns the covariances between the rows of a and the rows of b.
Matrix covariances(const Eigen::Ref<const Matrix>& a, const Eigen::Ref<const Matrix>& b) {
  Matrix squares = -2 * a * b.transpose();
  squares.colwise() += a.rowwise().squaredNorm();
  squares.rowwise() += b.rowwise().squaredNorm().transpose();
  const Eigen::ArrayXXf distances = (3 * squares.array().max(0)).sqrt();
  return (1 + distances) * (-distances).exp();
}

Matrix cholesky_factor(const Matrix& points) {
  Matrix matrix = covariances(points, points);
  matrix.diagonal().setConstant(1 + noise);
  return matrix.llt().matrixL();
}

// Multiplies each column by the factor's inverse, in place.
void solve(const Eigen::Ref<const Matrix>& factor, Matrix& columns) {
  factor.triangularView<Eigen::Lower>().solveInPlace(columns);
}

float log_posterior(const Matrix& points, const Vector& log_weights, const VectorView& targets) {
  const Matrix factor = cholesky_factor(points * log_weights.array().exp().matrix().asDiagonal());
  Matrix whitened = targets;
  solve(factor, whitened);
  return -(whitened.squaredNorm() + (log_weights.array() - usual_log_weight).square().sum()) / 2 -
         factor.diagonal().array().log().sum();
}

// Improves one weight at a time, starting from the last fit's weights.
void improve_weights(const Matrix& points, const VectorView& targets, Vector& log_weights) {
  float best = log_posterior(points, log_weights, targets);
  const auto try_step = [&](Index feature, float step) {
    Vector moved = log_weights;
    moved[feature] += step;
    const float merit = log_posterior(points, moved, targets);
    if (!(merit > best)) return false;
    best = merit;
    log_weights = moved;
    return true;
  };
  for (const float step : {1.0F, 0.5F}) {
    for (Index feature = 0; feature < log_weights.size(); ++feature) {
      if (!try_step(feature, step)) try_step(feature, -step);
    }
  }
}

}  // namespace

struct GaussianProcess::State {
  Vector log_weights;
  Matrix observations;  // Observations and candidates are both multiplied by the weights.
  Matrix candidates;
  Matrix factor;       // The Cholesky factor of the observations' covariances.
  Matrix projections;  // Each row is the factor's inverse times one candidate's covariances.
  Vector variances;
  Index observation_count = 0;
  Index candidate_count = 0;

  [[nodiscard]] Matrix weighted(const std::vector<Features>& points) const {
    return matrix_of(points, log_weights.size()) * log_weights.array().exp().matrix().asDiagonal();
  }

  [[nodiscard]] Matrix whitened(Matrix columns) const {
    solve(factor.topLeftCorner(observation_count, observation_count), columns);
    return columns;
  }

  [[nodiscard]] Vector project(const Vector& weights) const {
    return projections.topLeftCorner(candidate_count, observation_count) * weights;
  }
};

GaussianProcess::GaussianProcess(size_t dimensions, size_t most_observations,
                                 size_t most_candidates)
    : state_(new State{Vector::Constant(dimensions, usual_log_weight),
                       Matrix(most_observations, dimensions), Matrix(most_candidates, dimensions),
                       Matrix(most_observations, most_observations),
                       Matrix(most_candidates, most_observations), Vector(most_candidates)}) {}

GaussianProcess::~GaussianProcess() = default;

void GaussianProcess::fit(const std::vector<Features>& observations,
                          std::span<const float> targets) {
  State& s = *state_;
  const Index count = s.observation_count = std::ssize(observations);
  improve_weights(matrix_of(observations, s.log_weights.size()), VectorView(targets.data(), count),
                  s.log_weights);
  s.observations.topRows(count) = s.weighted(observations);
  s.factor.topLeftCorner(count, count) = cholesky_factor(s.observations.topRows(count));
  s.candidate_count = 0;
}

void GaussianProcess::add_observation(const Features& observation) {
  State& s = *state_;
  const Index count = s.observation_count;
  const Matrix point = s.weighted({observation});
  const Vector row = s.whitened(covariances(s.observations.topRows(count), point));
  const float diagonal = std::sqrt(std::max(1 + noise - row.squaredNorm(), noise));
  const Vector column =
      (covariances(s.candidates.topRows(s.candidate_count), point).col(0) - s.project(row)) /
      diagonal;
  s.observations.row(count) = point;
  s.factor.row(count).head(count) = row;
  s.factor(count, count) = diagonal;
  s.projections.col(count).head(s.candidate_count) = column;
  s.variances.head(s.candidate_count) -= column.cwiseAbs2();
  ++s.observation_count;
}

void GaussianProcess::add_candidates(const std::vector<Features>& candidates) {
  State& s = *state_;
  const Matrix points = s.weighted(candidates);
  const Matrix columns =
      s.whitened(covariances(s.observations.topRows(s.observation_count), points));
  s.candidates.middleRows(s.candidate_count, points.rows()) = points;
  s.projections.block(s.candidate_count, 0, points.rows(), s.observation_count) =
      columns.transpose();
  s.variances.segment(s.candidate_count, points.rows()) =
      1 - columns.colwise().squaredNorm().array();
  s.candidate_count += points.rows();
}

std::vector<float> GaussianProcess::expected_improvements(std::span<const float> targets) const {
  const State& s = *state_;
  const Vector means = s.project(s.whitened(VectorView(targets.data(), s.observation_count)));
  const float least = std::ranges::min(targets);
  constexpr float root_two = std::numbers::sqrt2_v<float>;
  std::vector<float> improvements;
  for (Index i = 0; i < means.size(); ++i) {
    const float deviation = std::sqrt(std::max(s.variances[i], 1e-6F));
    const float z = (least - means[i]) / deviation;
    const float density = std::exp(-z * z / 2) * std::numbers::inv_sqrtpi_v<float> / root_two;
    improvements.push_back(deviation * (z * std::erfc(-z / root_two) / 2 + density));
  }
  return improvements;
}

}  // namespace accelkit::tune
