#pragma once

#include <cstdint>
#include <random>
#include <vector>

namespace accelkit::tune {

// A configuration, as the index of each parameter's value.
using Point = std::vector<uint32_t>;
using Random = std::mt19937_64;

// A set of configurations as a decision diagram. Each layer chooses one parameter's value, and each
// path through all layers is a configuration. Paths share a state where they can go on in the same
// ways, so a small diagram can hold billions of them.
class Diagram {
 public:
  struct Edge {
    uint32_t value;
    uint32_t target;  // The target is a state of the next layer.
    // The weight is the number of edges that this one represents in a random sample.
    double weight;
  };

  struct Layer {
    size_t parameter;
    // The index of each state's first edge, followed by the number of edges.
    std::vector<uint32_t> first_edges = {};
    std::vector<Edge> edges = {};
  };

  // Makes an empty set.
  explicit Diagram(bool is_complete) : is_complete_(is_complete) {}

  // The first layer has one state, and the last layer's edges all have the target 0.
  Diagram(std::vector<Layer> layers, bool is_complete);

  // Returns whether the diagram is proven to hold every valid configuration.
  [[nodiscard]] bool is_complete() const { return is_complete_; }
  [[nodiscard]] double size() const { return size_; }

  // Returns up to `count` different configurations.
  [[nodiscard]] std::vector<Point> first(size_t count) const;

  // The draw is uniform if the diagram is complete. Otherwise the weights make up for what was left
  // out. The set must not be empty.
  Point sample(Random& random) const;

 private:
  // The layers have no dead ends, and each state's edges hold running sums of their weights.
  std::vector<Layer> layers_;
  bool is_complete_;
  double size_ = 0;
};

}  // namespace accelkit::tune
