#include "analysis/operator_names.h"

#include <map>

#include "analysis/autograd.h"
#include "base/text.h"

namespace accelkit {

bool does_operator_work(std::string_view domain, std::string_view name) {
  if (name.starts_with("aten::")) return true;
  // XLA names its operations like "fusion.12". Its domain also has steps, Python's functions and
  // the C++ functions of its runtime, whose names all have other characters.
  if (domain == "XLA") return name.find_first_of(":#($ ") == name.npos;
  return domain == "PyTorch" &&
         (name.find("::") != name.npos || is_autograd_node(name) || name.starts_with("triton_") ||
          name.starts_with("Torch-Compiled Region") || name.starts_with("CompiledFunction") ||
          name.starts_with("## Call CompiledFxGraph"));
}

bool fetches_a_batch(std::string_view name) {
  return name.starts_with("enumerate(DataLoader)");
}

bool waits_for_workers(std::string_view name) {
  return fetches_a_batch(name) && name.find("#_MultiProcessing") != name.npos;
}

Phase phase_marked_by(std::string_view name) {
  if (is_autograd_node(name)) return Phase::backward;
  if (fetches_a_batch(name)) return Phase::data;
  if (name.starts_with("Optimizer.")) return Phase::optimizer;
  constexpr size_t longest_label = 24;
  if (name.size() > longest_label) return Phase::other;
  static const std::map<std::string, Phase> labels{{"data", Phase::data},
                                                   {"dataloading", Phase::data},
                                                   {"dataloader", Phase::data},
                                                   {"forward", Phase::forward},
                                                   {"fwd", Phase::forward},
                                                   {"backward", Phase::backward},
                                                   {"bwd", Phase::backward},
                                                   {"optimizer", Phase::optimizer},
                                                   {"optimizerstep", Phase::optimizer}};
  const auto label = labels.find(folded(name));
  return label == labels.end() ? Phase::other : label->second;
}

}  // namespace accelkit
