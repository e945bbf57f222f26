#include <set>

#include "analysis/kernel_runs.h"
#include "analysis/roofline/short_names.h"
#include "base/regex.h"
#include "base/statistics.h"
#include "base/text.h"
#include "reports/findings/savings.h"
#include "reports/findings/wording.h"

namespace accelkit {
namespace {

// A fused kernel takes as long as the longest that it replaces. A run may hold several chains, each
// on its own tensors, so at least this much of it is taken to remain.
constexpr double least_left = 0.25;

// What a chain computes decides the advice. The first that fits is taken.
enum Pattern : uint8_t { rms_norm, normalisation, rotary, activation, any, pattern_count };

Regex regex(const char* pattern) {
  return {pattern, Regex::Syntax::ecmascript};
}

Pattern pattern_at(const Stacks& stacks, StackId stack) {
  static const std::array<Regex, any> marks{regex("rms|t5layernorm"), regex("norm$"),
                                            regex("rotary|^(apply)?rope|rotatehalf"),
                                            regex("gelu|silu|swish|mish|glu|activation")};
  const std::string function = folded(stacks.top(stacks.up_to_non_framework(stack)).function);
  for (const std::string& name : {folded(module_class_at(stacks, stack)), function}) {
    const auto* found =
        std::ranges::find_if(marks, [&](const Regex& mark) { return mark.is_found_in(name); });
    if (found != marks.end()) return static_cast<Pattern>(found - marks.begin());
  }
  return any;
}

// In a trace without stacks, some kernels give a chain away.
enum Clue : uint8_t { rsqrt = 1, power = 2, negation = 4, concatenation = 8, nonlinearity = 16 };

uint8_t clues_in(const std::string& kernel) {
  static const std::array<Regex, 5> marks{regex("^rsqrt"), regex("^pow"), regex("^neg"),
                                          regex("^CatArray"),
                                          regex("^(tanh|sigmoid|erf|silu|gelu)")};
  const std::string name = short_kernel_name(kernel);
  unsigned clues = 0;
  for (size_t i = 0; i < marks.size(); ++i) clues |= marks[i].is_found_in(name) ? 1U << i : 0;
  return clues;
}

Pattern pattern_of(uint8_t clues) {
  if ((clues & rsqrt) != 0 && (clues & power) != 0) return rms_norm;
  if ((clues & negation) != 0 && (clues & concatenation) != 0) return rotary;
  return (clues & nonlinearity) != 0 ? activation : any;
}

// A compiler's kernels are fused already, and a program's own may not depend on one another.
bool is_eager(const TraceInfo& trace, const WorkTotal& total) {
  const std::string& name = trace.names[total.name];
  if (total.kind != Kind::kernel || name.find("multi_tensor_apply") != std::string::npos)
    return false;
  return trace.names[total.operator_name].starts_with("aten::") || name.starts_with("cupy_") ||
         name.starts_with("aclnn") || name.find("at::native::") != std::string::npos;
}

class Chains {
 public:
  explicit Chains(const TraceInfo& trace) : trace_(trace), clues_(trace.names, clues_in) {}

  // One kernel twice in a row works on different tensors, as in a loop over parameters.
  void add_run(std::span<const RunKernel> run) {
    size_t first = 0;
    for (size_t i = 0; i <= run.size(); ++i) {
      const bool is_left_out = i == run.size() || run[i].phase == Phase::optimizer;
      if (!is_left_out && (i == first || run[i].name != run[i - 1].name)) continue;
      add_chain(run.subspan(first, i - first));
      first = is_left_out ? i + 1 : i;
    }
  }

  [[nodiscard]] std::array<Savings, pattern_count> by_pattern() const {
    std::array<Savings, pattern_count> savings;
    for (const auto& [key, part] : parts_) {
      const bool has_place = trace_.stacks.up_to_non_framework(part.stack) != 0 ||
                             trace_.stacks.up_to_module(part.stack) != 0;
      savings[has_place ? pattern_at(trace_.stacks, part.stack) : std::get<Pattern>(key)].add(part);
    }
    return savings;
  }

 private:
  void add_chain(std::span<const RunKernel> chain) {
    if (chain.size() < 2) return;
    double time = 0;
    double longest = 0;
    uint8_t clues = 0;
    for (const RunKernel& kernel : chain) {
      time += static_cast<double>(kernel.time);
      longest = std::max(longest, static_cast<double>(kernel.time));
      clues |= clues_(kernel.name);
    }
    if (time == 0) return;
    const double saved_share = 1 - std::max(longest / time, least_left);
    for (const RunKernel& kernel : chain) {
      Savings::Part& part =
          parts_[{kernel.stack, kernel.operator_name, kernel.name, pattern_of(clues)}];
      part.stack = kernel.stack;
      part.operator_name = kernel.operator_name;
      part.kernel = kernel.name;
      ++part.count;
      part.time += static_cast<double>(kernel.time);
      part.saved += static_cast<double>(kernel.time) * saved_share;
    }
  }

  const TraceInfo& trace_;
  NameCache<uint8_t> clues_;
  std::map<std::tuple<StackId, NameId, NameId, Pattern>, Savings::Part> parts_;
};

std::string advice_for(const Rank& rank, Pattern pattern, const Savings& savings) {
  if (!runs_pytorch(rank))
    return "Make one kernel of each such run: with cupy.fuse, a compiler, or by hand.";
  const std::string module = module_class_at(rank.trace.stacks, savings.main_stack());
  switch (pattern) {
    case rms_norm:
      return "This is an RMSNorm. Use torch.nn.RMSNorm, which recent PyTorch runs as one kernel, "
             "or torch.compile the module.";
    case normalisation:
      return "This is a normalisation. Use the layer in torch.nn that does the same, or "
             "torch.compile the module.";
    case rotary:
      return "This is a rotary embedding. Wrap its function in torch.compile, or use the fused one "
             "of flash-attn or Liger Kernel.";
    case activation:
      return "This is an activation. Use the one in torch.nn.functional if there is one, such as "
             "gelu(approximate=\"tanh\"), or torch.compile the module around it.";
    default:
      return module.empty()
                 ? "Wrap that code, or the whole model, in torch.compile."
                 : fmt::format("Use torch.compile on the model, or at least on {}.", module);
  }
}

std::array<Savings, pattern_count> find_chains(const Rank& rank) {
  const Timeline& timeline = *rank.timeline;
  std::vector<bool> is_fusible(rank.trace.names.size());
  int64_t time = 0;
  for (size_t i = 0; i < timeline.work.size(); ++i) {
    const WorkTotal& total = timeline.work[i];
    const WorkClass work_class = timeline.operators.of(i).work_class;
    // Of the reductions, a compiler fuses the plain ones, and not pooling or sorting.
    const bool is_plain_reduction =
        work_class == WorkClass::reduction &&
        rank.trace.names[total.name].find("ReduceOp") != std::string::npos;
    if ((work_class != WorkClass::elementwise && !is_plain_reduction) ||
        !is_eager(rank.trace, total))
      continue;
    is_fusible[total.name] = true;
    accumulate(time, total.time);
  }
  if (!timeline.matters(time)) return {};
  Chains chains(rank.trace);
  for_each_kernel_run(rank.trace, timeline.steady.window, is_fusible,
                      [&](const KernelRun& run) { chains.add_run(run.kernels); });
  return chains.by_pattern();
}

// Adam passes over its tensors about 20 times, and fused 7 times. SGD with momentum passes 8 times,
// and fused 5 times. Without phases, only Adam is known, by the square roots of its tensor lists.
std::optional<Finding> check_optimizer(const Rank& rank) {
  static const Regex left_alone = regex("FillFunctor|Zero|^triton_");
  std::vector<const WorkTotal*> kernels;
  std::set<std::string> sorts;
  bool has_phase = false;
  bool has_roots = false;
  for (const WorkTotal& total : rank.timeline->work) {
    const std::string& name = rank.trace.names[total.name];
    const bool is_of_lists =
        total.operator_name == 0 && name.find("multi_tensor_apply") != std::string::npos;
    if (total.kind != Kind::kernel || (total.phase != Phase::optimizer && !is_of_lists)) continue;
    if (left_alone.is_found_in(name) || class_of_kernel(name) != WorkClass::elementwise) continue;
    kernels.push_back(&total);
    const std::string sort =
        total.operator_name != 0 ? rank.trace.names[total.operator_name] : short_kernel_name(name);
    has_phase |= total.phase == Phase::optimizer;
    has_roots |= sort.find("sqrt") != std::string::npos;
    sorts.insert(sort);
  }
  if (sorts.size() < 2 || (!has_phase && !has_roots) || !runs_pytorch(rank)) return std::nullopt;
  const double saved_share = has_roots ? 1 - 7.0 / 20 : 1 - 5.0 / 8;
  Savings savings;
  for (const WorkTotal* total : kernels) {
    const auto time = static_cast<double>(total->time);
    savings.add(
        {total->stack, total->operator_name, total->name, total->count, time, time * saved_share});
  }
  return savings.finding(
      rank, "optimizer",
      fmt::format("The optimizer passes over its tensors again and again, in {} that took {}.",
                  how_many(rank, savings.count(), "kernel", "kernels"), time_text(savings.time())),
      fused_optimizer_advice,
      {fmt::format("it moves {:.0f}% fewer bytes at the bandwidth that it reaches now",
                   100 * saved_share),
       true});
}

std::vector<Finding> check(const Rank& rank) {
  std::vector<Finding> findings;
  std::array<Savings, pattern_count> by_pattern = find_chains(rank);
  for (size_t pattern = 0; pattern < pattern_count; ++pattern) {
    const Savings& savings = by_pattern[pattern];
    if (!rank.timeline->matters(savings.saved())) {
      // Patterns that are too small for findings of their own may matter together.
      if (pattern != any) by_pattern[any].add(savings);
      continue;
    }
    findings.push_back(savings.finding(
        rank, std::to_string(pattern),
        fmt::format("{} ran back to back, each with its own pass over memory, and took {}: {}.",
                    how_many(rank, savings.count(), "elementwise kernel", "elementwise kernels"),
                    time_text(savings.time()), savings.kernels_text(rank.trace)),
        advice_for(rank, static_cast<Pattern>(pattern), savings),
        {"each run becomes one pass, at the bandwidth that its kernels reach now", true}));
  }
  if (std::optional<Finding> finding = check_optimizer(rank))
    findings.push_back(std::move(*finding));
  return findings;
}

}  // namespace

const Rule unfused_elementwise_rule{.name = "unfused-elementwise",
                                    .title = "Small operations are not fused",
                                    .add_needs = add_kernel_run_needs,
                                    .check_rank = check};

}  // namespace accelkit
