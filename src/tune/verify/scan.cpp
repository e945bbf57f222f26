#include "tune/verify/scan.h"

#include <cstring>
#include <limits>

#include "base/parallel.h"
#include "tune/verify/local_scale.h"
#include "tune/verify/window.h"

namespace accelkit::tune::verify {
namespace {

constexpr size_t worst_count = 10;
constexpr uint64_t max_tasks = 1024;
constexpr double infinity = std::numeric_limits<double>::infinity();

struct Suspect {
  double share;
  uint64_t index;
};

// Keeps the worst suspects, in order. Of equal ones, the one that came first stays.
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
  ScaleSurvey survey;
  std::vector<Suspect> blocks;

  void add(const Partial& later) {
    measures.not_finite.add(later.measures.not_finite);
    measures.excess.add(later.measures.excess);
    measures.variation.add(later.measures.variation);
    measures.output.add(later.measures.output);
    measures.baseline.add(later.measures.baseline);
    for (const Suspect& block : later.blocks) consider(blocks, block);
  }
};

// Goes through the golden block by block, and works out what error each element is allowed. That
// depends on its neighbours, so the next block is always decoded already.
class GoldenBlocks {
 public:
  GoldenBlocks(const Tensor& golden, const Tolerance& tolerance)
      : window_(golden), tolerance_(tolerance), is_complex_(golden.type().is_complex()) {
    const double underflow = tolerance.precision ? tolerance.precision->underflow : 0;
    least_errors_.fill(std::max(underflow, tolerance.relative * tolerance.fixed_scale.value_or(0)));
  }

  // The calls of move_to() that follow must name each block from `first` to `end` in turn. They
  // may skip blocks if the tolerance has no local scale.
  void start(uint64_t first, uint64_t end) {
    window_.set_end(end + block_length);
    if (!tolerance_.has_local_scale()) return;
    current_->segments = {};
    if (first > 0) load(first - block_length, *current_);
    load(first, *next_);
  }

  void move_to(uint64_t index) {
    if (!tolerance_.has_local_scale()) return load(index, *current_);
    const Segments before = current_->segments;
    std::swap(current_, next_);
    load(index + block_length, *next_);
    fill_least_errors(before, current_->segments, next_->segments, tolerance_, least_errors_);
  }

  Window& window() { return window_; }
  [[nodiscard]] const Block& values() const { return current_->values; }
  // Returns the values or, for both parts of a complex number, its modulus.
  [[nodiscard]] const Block& sizes() const { return is_complex_ ? current_->moduli : values(); }
  [[nodiscard]] const Segments& segments() const { return current_->segments; }
  [[nodiscard]] const Block& least_errors() const { return least_errors_; }

 private:
  struct Decoded {
    alignas(64) Block values{};
    alignas(64) Block moduli{};
    Segments segments;
  };

  void load(uint64_t index, Decoded& decoded) {
    decode(window_.type(), window_.block_at(index), decoded.values);
    if (is_complex_) to_moduli(decoded.values, decoded.moduli);
    if (tolerance_.has_local_scale())
      decoded.segments = segments_of(is_complex_ ? decoded.moduli : decoded.values);
  }

  std::array<Decoded, 2> decoded_;
  alignas(64) Block least_errors_{};
  Decoded* current_ = &decoded_.front();
  Decoded* next_ = &decoded_.back();
  Window window_;
  const Tolerance& tolerance_;
  bool is_complex_;
};

class Scanner {
 public:
  Scanner(const Operands& operands, const Tolerance& tolerance)
      : golden_(operands.golden, tolerance),
        output_(operands.output),
        tolerance_(tolerance),
        parts_(operands.output.type().parts) {
    if (operands.baseline) baseline_.emplace(*operands.baseline);
  }

  Partial scan(uint64_t first, uint64_t end) {
    Partial partial;
    start(first, end);
    for (uint64_t index = first; index < end; index += block_length)
      scan_block(index, std::min<uint64_t>(block_length, end - index), partial);
    return partial;
  }

  // Adds the elements of the block at this index, and keeps the worst of all that were added.
  void add_elements(uint64_t index, std::vector<Element>& elements, std::vector<Suspect>& worst) {
    start(index, index + block_length);
    golden_.move_to(index);
    find_errors(output_, index);
    if (parts_ == 2) to_signed_moduli(errors_);
    for (size_t i = 0; i < block_length; i += parts_) {
      const double allowed =
          allowed_error(tolerance_, golden_.sizes()[i], golden_.least_errors()[i]);
      const double share = share_of(errors_[i], allowed);
      consider(worst, {std::isnan(share) ? infinity : std::abs(share), elements.size()});
      elements.push_back({(index + i) / parts_, exact(output_, index, i),
                          exact(golden_.window(), index, i), allowed});
    }
  }

 private:
  void start(uint64_t first, uint64_t end) {
    const uint64_t padded_end = (end + block_length - 1) / block_length * block_length;
    golden_.start(first, padded_end);
    output_.set_end(padded_end);
    if (baseline_) baseline_->set_end(padded_end);
  }

  std::complex<long double> exact(Window& window, uint64_t block, size_t offset) const {
    const ElementType type = window.type();
    const char* real = window.block_at(block) + offset * type.bytes;
    return {exact_value(type, real), parts_ == 2 ? exact_value(type, real + type.bytes) : 0};
  }

  void find_errors(Window& window, uint64_t index) {
    decode_errors(window.type(), window.block_at(index), golden_.values(), errors_);
    add_remainders(window.type(), window.block_at(index), 1, errors_);
    if (Window& golden = golden_.window(); golden.type().is_integer())
      add_remainders(golden.type(), golden.block_at(index), -1, errors_);
  }

  // This shortcut serves integers, which are nearly always identical when right. Identical floats
  // could be NaN.
  bool has_identical_integers(uint64_t index) {
    const ElementType type = output_.type();
    return type.is_integer() && type == golden_.window().type() &&
           std::memcmp(output_.block_at(index), golden_.window().block_at(index),
                       block_length * type.bytes) == 0;
  }

  NotFinite not_finite_in(Window& window, uint64_t index) {
    Block values;
    decode(window.type(), window.block_at(index), values);
    return count_not_finite(values, golden_.values(), parts_);
  }

  void scan_block(uint64_t index, size_t length, Partial& partial) {
    if (!baseline_ && has_identical_integers(index)) return;
    Measures& measures = partial.measures;
    golden_.move_to(index);
    find_errors(output_, index);
    if (tolerance_.has_local_scale()) partial.survey.add(golden_.segments());
    if (tolerance_.precision) {
      measures.variation.add(variation_of(errors_, golden_.values(), golden_.sizes(), length,
                                          index / block_length, *tolerance_.precision));
    }
    if (parts_ == 2) to_signed_moduli(errors_);
    Excess excess = excess_of(errors_, golden_.sizes(), golden_.least_errors(), tolerance_);
    if (!std::isfinite(excess.share_sum)) {
      measures.not_finite.add(not_finite_in(output_, index));
      excess.largest_share = infinity;
    }
    measures.excess.add(excess);
    consider(partial.blocks, {excess.largest_share, index});
    if (!baseline_) return;

    measures.output.add(spread_of(errors_, golden_.sizes()));
    find_errors(*baseline_, index);
    if (parts_ == 2) to_signed_moduli(errors_);
    const Spread spread = spread_of(errors_, golden_.sizes());
    if (!std::isfinite(spread.square_sum)) {
      const NotFinite faults = not_finite_in(*baseline_, index);
      measures.not_finite.baseline += faults.output + faults.missed;
    }
    measures.baseline.add(spread);
  }

  GoldenBlocks golden_;
  alignas(64) Block errors_{};
  Window output_;
  std::optional<Window> baseline_;
  const Tolerance& tolerance_;
  size_t parts_;
};

std::vector<Element> worst_elements(Scanner& scanner, std::vector<Suspect> blocks) {
  std::vector<Element> elements;
  std::vector<Suspect> worst;
  std::ranges::sort(blocks, {}, &Suspect::index);
  for (const Suspect& block : blocks) scanner.add_elements(block.index, elements, worst);
  std::vector<Element> chosen;
  for (const Suspect& suspect : worst) chosen.push_back(elements[suspect.index]);
  return chosen;
}

}  // namespace

Measures scan(const Operands& operands, Tolerance tolerance) {
  const uint64_t length = operands.output.count() * operands.output.type().parts;
  const uint64_t task_length = least_task_length * (1 + length / least_task_length / max_tasks);
  std::vector<Partial> partials((length + task_length - 1) / task_length);
  std::vector<std::unique_ptr<Scanner>> scanners(worker_count());
  const auto scan_tasks = [&](auto is_due) {
    parallel_for(partials.size(), [&](size_t task, size_t worker) {
      if (!is_due(partials[task])) return;
      if (!scanners[worker]) scanners[worker] = std::make_unique<Scanner>(operands, tolerance);
      partials[task] =
          scanners[worker]->scan(task * task_length, std::min(length, (task + 1) * task_length));
    });
  };
  scan_tasks([](const Partial&) { return true; });

  // Sparse and smooth segments get the whole golden's scale, which is known only now. It can only
  // widen their tolerance, so a task is scanned again only if it has failed without.
  ScaleSurvey survey;
  for (const Partial& partial : partials) survey.add(partial.survey);
  survey.set_scales(tolerance);
  scan_tasks([](const Partial& partial) {
    return partial.survey.is_needed() && partial.measures.excess.beyond > 0;
  });

  Partial whole;
  for (const Partial& partial : partials) whole.add(partial);
  whole.measures.worst =
      worst_elements(*std::make_unique<Scanner>(operands, tolerance), whole.blocks);
  return whole.measures;
}

}  // namespace accelkit::tune::verify
