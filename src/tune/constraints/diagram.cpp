#include "tune/constraints/diagram.h"

#include <algorithm>
#include <utility>

namespace accelkit::tune {
namespace {

// The number and the total weight of the paths from a state to the end of the diagram.
struct Completions {
  double paths = 0;
  double weight = 0;
};

// Drops the edges that lead nowhere and cumulates the weights of the others.
std::vector<Completions> weigh(Diagram::Layer& layer, const std::vector<Completions>& below) {
  std::vector<Completions> states(layer.first_edges.size() - 1);
  uint32_t kept = 0;
  double heaviest = 0;
  for (size_t state = 0; state < states.size(); ++state) {
    const uint32_t first = std::exchange(layer.first_edges[state], kept);
    for (uint32_t i = first; i < layer.first_edges[state + 1]; ++i) {
      const Diagram::Edge edge = layer.edges[i];
      if (below[edge.target].paths == 0) continue;
      states[state].paths += below[edge.target].paths;
      states[state].weight += edge.weight * below[edge.target].weight;
      layer.edges[kept++] = {edge.value, edge.target, states[state].weight};
    }
    heaviest = std::max(heaviest, states[state].weight);
  }
  layer.first_edges.back() = kept;
  layer.edges.resize(kept);
  // Only the weights' ratios matter, and over many layers the weights themselves would overflow.
  for (Completions& state : states) state.weight /= heaviest > 0 ? heaviest : 1;
  return states;
}

}  // namespace

Diagram::Diagram(std::vector<Layer> layers, bool is_complete)
    : layers_(std::move(layers)), is_complete_(is_complete) {
  std::vector<Completions> below{{1, 1}};
  for (size_t depth = layers_.size(); depth-- > 0;) below = weigh(layers_[depth], below);
  size_ = below[0].paths;
}

std::vector<Point> Diagram::first(size_t count) const {
  std::vector<Point> points;
  Point point(layers_.size());
  std::vector<uint32_t> edges(layers_.size());
  const auto state_at = [&](size_t depth) {
    return depth == 0 ? 0 : layers_[depth - 1].edges[edges[depth - 1]].target;
  };
  // The path advances like an odometer, whose layers from `depth` on start again.
  for (size_t depth = 0; size_ > 0 && points.size() < count;) {
    for (; depth < layers_.size(); ++depth)
      edges[depth] = layers_[depth].first_edges[state_at(depth)];
    for (size_t i = 0; i < layers_.size(); ++i)
      point[layers_[i].parameter] = layers_[i].edges[edges[i]].value;
    points.push_back(point);
    while (depth > 0 &&
           ++edges[depth - 1] == layers_[depth - 1].first_edges[state_at(depth - 1) + 1])
      --depth;
    if (depth == 0) break;
  }
  return points;
}

Point Diagram::sample(Random& random) const {
  Point point(layers_.size());
  uint32_t state = 0;
  for (const Layer& layer : layers_) {
    const auto first = layer.edges.begin() + layer.first_edges[state];
    const auto last = layer.edges.begin() + layer.first_edges[state + 1] - 1;
    const double mark = std::uniform_real_distribution()(random) * last->weight;
    const Edge& edge = *std::ranges::upper_bound(first, last, mark, {}, &Edge::weight);
    point[layer.parameter] = edge.value;
    state = edge.target;
  }
  return point;
}

}  // namespace accelkit::tune
