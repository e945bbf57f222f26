#pragma once

#include <array>

#include "tune/constraints/formula.h"

namespace accelkit::tune::kernel {

using Extent = std::array<size_t, 3>;

// The sizes of one launch.
struct Geometry {
  unsigned dimensions = 1;
  Extent global{1, 1, 1};       // It counts work-items, and is a multiple of `local`.
  std::optional<Extent> local;  // Without it, the driver chooses.
  size_t shared_bytes = 0;

  bool operator==(const Geometry&) const = default;
  [[nodiscard]] size_t group_size() const;
};

// What the names in a [kernel] stand for in one trial. The methods throw Error.
struct Configuration {
  Bindings words;
  Values values;

  // `word_of` gives the text of a parameter, of a derived value or of a column.
  Configuration(const Spec& spec, const std::function<std::string(const std::string&)>& word_of);

  // Returns the same case with the [default], or else with each parameter's first value.
  [[nodiscard]] Configuration standard(const Spec& spec) const;

  // Computes an expression that must give a whole number from `least` on. `what` is for messages.
  [[nodiscard]] size_t count(const std::string& text, std::string_view what, int64_t least) const;

  [[nodiscard]] Geometry geometry(const KernelFunction& function) const;

 private:
  void set_parameter(const Parameter& parameter, const std::string& word);
};

}  // namespace accelkit::tune::kernel
