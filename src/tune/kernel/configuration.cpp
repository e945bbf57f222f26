#include "tune/kernel/configuration.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace accelkit::tune::kernel {
namespace {

// Doubles are exact up to here, and no product with an element's size overflows.
constexpr double largest_count = 0x1p53;

size_t product(size_t a, size_t b) {
  size_t result = 0;
  if (__builtin_mul_overflow(a, b, &result)) throw Error("the launch is too large");
  return result;
}

}  // namespace

size_t Geometry::group_size() const {
  return local ? product(product((*local)[0], (*local)[1]), (*local)[2]) : 1;
}

Configuration::Configuration(const Spec& spec,
                             const std::function<std::string(const std::string&)>& word_of) {
  std::vector<std::string> names = spec.cases.used_names();
  for (const auto& [name, text] : spec.derived) names.push_back(name);
  names.emplace_back("ranks");
  if (std::ranges::count(spec.kernel.value().used_names(), "case_dir") > 0)
    names.emplace_back("case_dir");
  for (const std::string& name : names) {
    words[name] = word_of(name);
    values[name] = parse_value(words[name]);
  }
  for (const Parameter& parameter : spec.parameters)
    set_parameter(parameter, word_of(parameter.name));
}

void Configuration::set_parameter(const Parameter& parameter, const std::string& word) {
  const auto found = std::ranges::find(parameter.words, word);
  words[parameter.name] = word;
  values[parameter.name] = found == parameter.words.end()
                               ? parse_value(word)
                               : parameter.values[found - parameter.words.begin()];
}

Configuration Configuration::standard(const Spec& spec) const {
  Configuration other = *this;
  for (const Parameter& parameter : spec.parameters) {
    other.set_parameter(parameter, spec.defaults.empty() ? parameter.words.front()
                                                         : spec.defaults.at(parameter.name));
  }
  for (const auto& [name, text] : spec.derived) {
    other.values[name] = evaluate(text, other.values);
    other.words[name] = text_of(other.values[name]);
  }
  return other;
}

size_t Configuration::count(const std::string& text, std::string_view what, int64_t least) const {
  const double number = number_of(evaluate(text, values));
  if (number != std::floor(number))
    throw Error("{}, \"{}\", is {}; round it with // or ceil()", what, text, number);
  if (number < static_cast<double>(least) || number > largest_count)
    throw Error("{}, \"{}\", is {}", what, text, number);
  return static_cast<size_t>(number);
}

Geometry Configuration::geometry(const KernelFunction& function) const {
  Geometry geometry{
      .dimensions = static_cast<unsigned>(std::max(function.global.size(), function.local.size())),
      .shared_bytes = count(function.shared_memory, "shared_memory", 0)};
  for (size_t i = 0; i < function.global.size(); ++i) {
    geometry.global.at(i) =
        count(function.global[i], function.counts_groups ? "the grid" : "the global size", 1);
  }
  if (function.local.empty()) return geometry;
  Extent& local = geometry.local.emplace(Extent{1, 1, 1});
  for (size_t i = 0; i < function.local.size(); ++i) {
    local.at(i) =
        count(function.local[i], function.counts_groups ? "the block" : "the local size", 1);
    size_t& global = geometry.global.at(i);
    if (function.counts_groups) global = product(global, local.at(i));
    // Rounding up unasked would let a kernel without a guard write past its buffers.
    if (global % local.at(i) != 0)
      throw Error("the global size {} is no multiple of the local size {}", global, local.at(i));
  }
  return geometry;
}

}  // namespace accelkit::tune::kernel
