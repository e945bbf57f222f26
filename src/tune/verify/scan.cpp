#include "tune/verify/scan.h"

#include <cstring>
#include <limits>

#include "base/parallel.h"

namespace accelkit::tune::verify {
namespace {

constexpr size_t worst_count = 10;
constexpr size_t read_length = 32 * block_length;  // what is read stays in the second-level cache
constexpr uint64_t least_task_length = 16 * read_length;
constexpr uint64_t max_tasks = 1024;
constexpr double infinity = std::numeric_limits<double>::infinity();

struct Suspect {
  double share;
  uint64_t index;
};

// Keeps the worst in order. Of equals, the one that came first stays.
void consider(std::vector<Suspect>& worst, Suspect suspect) {
  if (suspect.share <= (worst.size() < worst_count ? 0 : worst.back().share)) return;
  worst.insert(std::ranges::upper_bound(worst, suspect.share, std::greater(), &Suspect::share),
               suspect);
  if (worst.size() > worst_count) worst.pop_back();
}

// The worst elements are in the blocks with the worst maxima, so the pass keeps only those, and
// never branches on an element.
struct Partial {
  Measures measures;
  std::vector<Suspect> blocks;

  void add(const Partial& later) {
    measures.not_finite.output += later.measures.not_finite.output;
    measures.not_finite.golden += later.measures.not_finite.golden;
    measures.not_finite.baseline += later.measures.not_finite.baseline;
    measures.excess.add(later.measures.excess);
    measures.output.add(later.measures.output);
    measures.baseline.add(later.measures.baseline);
    for (const Suspect& block : later.blocks) consider(blocks, block);
  }
};

// A stretch of a tensor's elements, as stored.
class Window {
 public:
  Window(const Tensor& tensor, size_t length)
      : tensor_(tensor), bytes_(length * tensor.type().bytes) {}

  void move_to(uint64_t first) {
    first_ = first;
    tensor_.read(first, bytes_);
  }
  [[nodiscard]] ElementType type() const { return tensor_.type(); }
  [[nodiscard]] const char* at(uint64_t index) const {
    return &bytes_[(index - first_) * type().bytes];
  }
  [[nodiscard]] long double exact(uint64_t index) const { return exact_value(type(), at(index)); }
  [[nodiscard]] uint64_t not_finite_at(uint64_t index) const {
    Block values;
    decode(type(), at(index), values);
    return count_not_finite(values);
  }

 private:
  const Tensor& tensor_;
  std::vector<char> bytes_;
  uint64_t first_ = 0;
};

class Scanner {
 public:
  Scanner(const Operands& operands, Tolerance tolerance)
      : tolerance_(tolerance),
        output_(operands.output, read_length),
        golden_(operands.golden, read_length) {
    if (operands.baseline) baseline_.emplace(*operands.baseline, read_length);
  }

  Partial scan(uint64_t first, uint64_t end) {
    Partial partial;
    for (uint64_t index = first; index < end; index += block_length) {
      if (index % read_length == 0) {
        output_.move_to(index);
        golden_.move_to(index);
        if (baseline_) baseline_->move_to(index);
      }
      scan_block(index, partial);
    }
    return partial;
  }

 private:
  void find_errors(const Window& window, uint64_t index) {
    decode_errors(window.type(), window.at(index), golden_values_, errors_);
    add_remainders(window.type(), window.at(index), 1, errors_);
    add_remainders(golden_.type(), golden_.at(index), -1, errors_);
  }

  // As right integers nearly always are. Identical floats could be NaN.
  [[nodiscard]] bool has_identical_integers(uint64_t index) const {
    const ElementType type = output_.type();
    return type.is_integer() && type == golden_.type() &&
           std::memcmp(output_.at(index), golden_.at(index), block_length * type.bytes) == 0;
  }

  void scan_block(uint64_t index, Partial& partial) {
    if (!baseline_ && has_identical_integers(index)) return;
    Measures& measures = partial.measures;
    decode(golden_.type(), golden_.at(index), golden_values_);
    find_errors(output_, index);
    Excess excess = excess_of(errors_, golden_values_, tolerance_);
    if (!std::isfinite(excess.share_sum)) {
      measures.not_finite.output += output_.not_finite_at(index);
      measures.not_finite.golden += count_not_finite(golden_values_);
      excess.largest_share = infinity;
    }
    measures.excess.add(excess);
    consider(partial.blocks, {excess.largest_share, index});
    if (!baseline_) return;

    measures.output.add(spread_of(errors_, golden_values_));
    find_errors(*baseline_, index);
    const Spread spread = spread_of(errors_, golden_values_);
    if (!std::isfinite(spread.square_sum))
      measures.not_finite.baseline += baseline_->not_finite_at(index);
    measures.baseline.add(spread);
  }

  Tolerance tolerance_;
  Window output_;
  Window golden_;
  std::optional<Window> baseline_;
  alignas(64) Block golden_values_{};
  alignas(64) Block errors_{};
};

std::vector<Element> worst_elements(const Operands& operands, Tolerance tolerance,
                                    std::vector<Suspect> blocks) {
  Window output(operands.output, block_length);
  Window golden(operands.golden, block_length);
  std::vector<Element> elements;
  std::vector<Suspect> worst;
  std::ranges::sort(blocks, {}, &Suspect::index);
  for (const Suspect& block : blocks) {
    output.move_to(block.index);
    golden.move_to(block.index);
    for (uint64_t index = block.index; index < block.index + block_length; ++index) {
      const Element element{index, output.exact(index), golden.exact(index)};
      const double share = share_of(static_cast<double>(element.output - element.golden),
                                    tolerance.at(static_cast<double>(element.golden)));
      consider(worst, {std::isnan(share) ? infinity : std::abs(share), elements.size()});
      elements.push_back(element);
    }
  }
  std::vector<Element> chosen;
  for (const Suspect& suspect : worst) chosen.push_back(elements[suspect.index]);
  return chosen;
}

}  // namespace

Measures scan(const Operands& operands, Tolerance tolerance) {
  const uint64_t count = operands.output.count();
  const uint64_t task_length = least_task_length * (1 + count / least_task_length / max_tasks);
  std::vector<Partial> partials((count + task_length - 1) / task_length);
  std::vector<std::unique_ptr<Scanner>> scanners(worker_count());
  parallel_for(partials.size(), [&](size_t task, size_t worker) {
    if (!scanners[worker]) scanners[worker] = std::make_unique<Scanner>(operands, tolerance);
    partials[task] =
        scanners[worker]->scan(task * task_length, std::min(count, (task + 1) * task_length));
  });
  Partial whole;
  for (const Partial& partial : partials) whole.add(partial);
  whole.measures.worst = worst_elements(operands, tolerance, whole.blocks);
  return whole.measures;
}

}  // namespace accelkit::tune::verify
