#include "trace/communication.h"

#include <regex.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace accelkit {
namespace {

// Not std::regex, which overflows the stack on the longest kernel names.
class Pattern {
 public:
  explicit Pattern(const std::string& text) {
    if (const int error = regcomp(&compiled_, text.c_str(), REG_EXTENDED | REG_NOSUB)) {
      std::array<char, 128> cause{};
      regerror(error, &compiled_, cause.data(), cause.size());
      throw UsageError("'{}' is not a regular expression: {}", text, cause.data());
    }
  }
  Pattern(const Pattern&) = delete;
  Pattern& operator=(const Pattern&) = delete;
  ~Pattern() { regfree(&compiled_); }

  [[nodiscard]] bool finds(const std::string& text) const {
    return regexec(&compiled_, text.c_str(), 0, nullptr, 0) == 0;
  }

 private:
  regex_t compiled_{};
};

constexpr std::array library_marks{// NCCL and RCCL
                                   "ncclKernel", "ncclDevKernel", "ncclSymDevKernel",
                                   "ncclSymkDevKernel", "rcclGenericKernel", "mscclKernel",
                                   // HCCL, oneCCL
                                   "hcom_", "oneccl_",
                                   // vLLM's own reductions
                                   "cross_device_reduce",
                                   "quickreduce::", "allreduce_prototype_twoshot"};

bool has_any(std::string_view name, std::span<const char* const> marks) {
  return std::ranges::any_of(
      marks, [&](const char* mark) { return name.find(mark) != std::string_view::npos; });
}

Exchange exchange_of(const std::string& kernel, const std::optional<Pattern>& pattern) {
  if (!has_any(kernel, library_marks) && !(pattern && pattern->finds(kernel))) {
    return Exchange::other;
  }
  return has_any(kernel, std::array{"Send", "Recv", "_send", "_recv", "_receive"})
             ? Exchange::point_to_point
             : Exchange::collective;
}

}  // namespace

Exchange exchange_of_call(std::string_view function) {
  const std::string name = folded(function);
  if (has_any(name, std::array{"wait", "mpitest"})) return Exchange::completion;
  if (has_any(name, std::array{"send", "recv"})) return Exchange::point_to_point;
  constexpr std::array collectives{"reduce", "gather",   "scatter", "broadcast",
                                   "bcast",  "alltoall", "barrier", "scan"};
  return has_any(name, collectives) ? Exchange::collective : Exchange::other;
}

std::string checked_pattern(const std::string& text) {
  const Pattern pattern(text);
  return text;
}

void mark_communication(Trace& trace, const std::string& pattern) {
  std::optional<Pattern> compiled;
  if (!pattern.empty()) compiled.emplace(pattern);
  Events& kernels = trace[Kind::kernel];
  std::vector<std::optional<Exchange>> by_name(trace.names.size());
  for (RowIndex row = 0; row < kernels.size(); ++row) {
    if (is_communication(kernels, row)) continue;
    std::optional<Exchange>& exchange = by_name[kernels[Ref::name][row]];
    if (!exchange) exchange = exchange_of(trace.name(Kind::kernel, row), compiled);
    kernels[Ref::exchange][row] = static_cast<uint32_t>(*exchange);
  }
}

}  // namespace accelkit
