#include "tune/search/gaussian_process.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

namespace accelkit::tune {
namespace {

using Eigen::Index;
using Array = Eigen::ArrayXf;
using Matrix = Eigen::MatrixXf;
using Vector = Eigen::VectorXf;
using Points = Eigen::Ref<const Matrix>;  // There is a row for each point.

// These variances are relative to the targets'. The noise also keeps the factorisation stable in
// single precision.
constexpr float additive_variance = 1;
constexpr float joint_variance = 1.6F;
constexpr float noise = 0.02F;
constexpr float prior_variance = additive_variance + joint_variance;

// The prior of a weight's logarithm is normal. It is narrow because a few dozen trials would
// otherwise convince the model that a feature does not matter.
constexpr float log_weight_deviation = 0.5F;

constexpr int fitting_steps = 6;
constexpr float first_step = 0.3F;

Matrix matrix_of(const std::vector<Features>& points, Index dimensions) {
  Matrix matrix(std::ssize(points), dimensions);
  for (Index row = 0; row < matrix.rows(); ++row)
    matrix.row(row) = Eigen::Map<const Vector>(points[row].data(), dimensions);
  return matrix;
}

// This and the next function return a row for each point of a, and a column for each of b.
Matrix additive_covariances(const Points& a, const Points& b) {
  Matrix distances = Matrix::Zero(a.rows(), b.rows());
  for (Index point = 0; point < b.rows(); ++point) {
    for (Index feature = 0; feature < a.cols(); ++feature)
      distances.col(point).array() += (a.col(feature).array() - b(point, feature)).abs();
  }
  return additive_variance * (1 - distances.array() / std::max<float>(a.cols(), 1));
}

Matrix joint_covariances(const Points& a, const Points& b, const Array& log_weights) {
  const Vector squared_weights = (2 * log_weights).exp();
  Matrix squares = a * (-2 * squared_weights.asDiagonal() * b.transpose());
  squares.colwise() += a.cwiseAbs2() * squared_weights;
  squares.rowwise() += (b.cwiseAbs2() * squared_weights).transpose();
  return joint_variance / (1 + squares.array());
}

Eigen::LLT<Matrix> factorise(Matrix covariances) {
  covariances.diagonal().setConstant(prior_variance + noise);
  return covariances.llt();
}

// Returns the gradient of the log likelihood by the weights' logarithms. See equation 5.9 of
// Rasmussen and Williams, Gaussian Processes for Machine Learning.
Array likelihood_gradient(const Points& points, const Matrix& additive, const Vector& targets,
                          const Array& log_weights) {
  const Matrix joint = joint_covariances(points, points, log_weights);
  const Matrix inverse =
      factorise(additive + joint).solve(Matrix::Identity(points.rows(), points.rows()));
  const Vector alpha = inverse * targets;
  const Matrix slopes =
      (inverse - alpha * alpha.transpose()).array() * joint.array().square() / joint_variance;
  // For each feature, this is half the sum over pairs of the slope times the squared difference.
  const Array sums = (points.cwiseAbs2().transpose() * slopes.rowwise().sum()).array() -
                     points.cwiseProduct(slopes * points).colwise().sum().transpose().array();
  return 2 * (2 * log_weights).exp() * sums;
}

// Climbs the posterior by Rprop: a weight's step grows while its gradient keeps its sign.
void improve_weights(const Points& points, const Vector& targets, const Array& usual_log_weights,
                     Array& log_weights) {
  const Matrix additive = additive_covariances(points, points);
  Array steps = Array::Constant(log_weights.size(), first_step);
  Array last = Array::Zero(log_weights.size());
  for (int i = 0; i < fitting_steps; ++i) {
    const Array gradient =
        likelihood_gradient(points, additive, targets, log_weights) -
        (log_weights - usual_log_weights) / (log_weight_deviation * log_weight_deviation);
    if (i > 0) steps = (gradient * last > 0).select(1.2F * steps, 0.5F * steps);
    log_weights += (gradient > 0).select(steps, -steps);
    last = gradient;
  }
}

}  // namespace

struct GaussianProcess::State {
  Array usual_log_weights;
  Array log_weights;
  Matrix observations;
  Matrix candidates;
  Matrix factor;       // The Cholesky factor of the observations' covariances.
  Matrix projections;  // Each row is the factor's inverse times one candidate's covariances.
  Vector variances;
  Index observation_count = 0;
  Index candidate_count = 0;

  [[nodiscard]] Matrix covariances(const Points& a, const Points& b) const {
    return additive_covariances(a, b) + joint_covariances(a, b, log_weights);
  }

  // Returns the points' rows for `projections`.
  [[nodiscard]] Matrix projections_of(const Points& points) const {
    Matrix rows = covariances(points, observations.topRows(observation_count));
    factor.topLeftCorner(observation_count, observation_count)
        .transpose()
        .triangularView<Eigen::Upper>()
        .solveInPlace<Eigen::OnTheRight>(rows);
    return rows;
  }

  [[nodiscard]] Vector project(const Vector& weights) const {
    return projections.topLeftCorner(candidate_count, observation_count) * weights;
  }
};

GaussianProcess::GaussianProcess(const std::vector<float>& usual_weights, size_t most_observations,
                                 size_t most_candidates) {
  // Eigen would size its blocks by the processor's caches, and so round differently on each
  // machine.
  Eigen::setCpuCacheSizes(32 << 10, 512 << 10, 4 << 20);
  const Index dimensions = std::ssize(usual_weights);
  const Array weights = Eigen::Map<const Array>(usual_weights.data(), dimensions);
  state_ = std::make_unique<State>(
      State{weights.log(), weights.log(), Matrix(most_observations, dimensions),
            Matrix(most_candidates, dimensions), Matrix(most_observations, most_observations),
            Matrix(most_candidates, most_observations), Vector(most_candidates)});
}

GaussianProcess::~GaussianProcess() = default;

void GaussianProcess::fit(const std::vector<Features>& observations, const Targets& targets) {
  State& s = *state_;
  const Matrix points = matrix_of(observations, s.log_weights.size());
  Vector known(std::ranges::find(targets, std::optional<float>()) - targets.begin());
  for (Index i = 0; i < known.size(); ++i) known[i] = targets[i].value_or(0);
  improve_weights(points.topRows(known.size()), known, s.usual_log_weights, s.log_weights);
  const Index count = s.observation_count = points.rows();
  s.observations.topRows(count) = points;
  s.factor.topLeftCorner(count, count) = factorise(s.covariances(points, points)).matrixL();
  s.candidate_count = 0;
}

void GaussianProcess::add_observation(const Features& observation) {
  State& s = *state_;
  const Index count = s.observation_count;
  const Matrix point = matrix_of({observation}, s.log_weights.size());
  const Vector row = s.projections_of(point).transpose();
  const float diagonal = std::sqrt(std::max(prior_variance + noise - row.squaredNorm(), noise));
  const Vector column =
      (s.covariances(s.candidates.topRows(s.candidate_count), point).col(0) - s.project(row)) /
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
  const Matrix points = matrix_of(candidates, s.log_weights.size());
  const Matrix rows = s.projections_of(points);
  s.candidates.middleRows(s.candidate_count, points.rows()) = points;
  s.projections.block(s.candidate_count, 0, points.rows(), s.observation_count) = rows;
  s.variances.segment(s.candidate_count, points.rows()) =
      prior_variance - rows.rowwise().squaredNorm().array();
  s.candidate_count += points.rows();
}

void GaussianProcess::keep_candidates(size_t count) {
  state_->candidate_count = std::min(state_->candidate_count, static_cast<Index>(count));
}

std::vector<Prediction> GaussianProcess::predict(const Targets& targets) const {
  const State& s = *state_;
  // This is forward substitution, in which a pending observation brings no surprise.
  const Index count = s.observation_count;
  Vector expected = Vector::Zero(count);
  Vector surprises = Vector::Zero(count);
  for (Index i = 0; i < count; ++i) {
    surprises[i] = (targets[i].value_or(expected[i]) - expected[i]) / s.factor(i, i);
    expected.tail(count - i) += surprises[i] * s.factor.col(i).segment(i, count - i);
  }
  const Vector means = s.project(surprises);
  std::vector<Prediction> predictions(means.size());
  for (Index i = 0; i < means.size(); ++i)
    predictions[i] = {means[i], std::sqrt(std::max(s.variances[i], 1e-6F))};
  return predictions;
}

}  // namespace accelkit::tune
