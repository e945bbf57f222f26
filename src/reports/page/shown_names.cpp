#include "reports/page/shown_names.h"

#include "analysis/roofline/short_names.h"
#include "base/text.h"

namespace accelkit {

std::string shown_text(std::string_view text) {
  constexpr size_t longest = 300;
  return clipped(printable(text), longest);
}

std::string shown_name(Kind kind, const std::string& name, bool is_short) {
  return shown_text(kind == Kind::kernel && is_short ? short_kernel_name(name) : name);
}

std::vector<std::string> shown_lines(const Stacks& stacks, StackId stack) {
  // A deep recursion keeps its innermost lines, which are the ones that get the time.
  constexpr size_t deepest = 64;
  std::vector<std::string> lines;
  for (stack = stacks.up_to_non_framework(stack); stack != 0 && lines.size() < deepest;
       stack = stacks.up_to_non_framework(stacks.caller(stack)))
    lines.push_back(shown_text(frame_text(stacks.top(stack))));
  std::ranges::reverse(lines);
  return lines;
}

}  // namespace accelkit
