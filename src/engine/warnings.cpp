#include "engine/warnings.h"

#include <algorithm>

#include "base/message.h"
#include "base/units.h"

namespace accelkit {
namespace {

// A thousand ranks may each have their own version of one complaint.
constexpr size_t most_warnings = 12;

}  // namespace

void Warnings::add(const std::string& text) {
  if (std::ranges::find(texts_, text) != texts_.end()) return;
  if (texts_.size() < most_warnings) {
    texts_.push_back(text);
  } else {
    ++left_out_;
  }
}

std::vector<std::string> Warnings::list() const {
  std::vector<std::string> all = texts_;
  if (left_out_ > 0) all.push_back(counted(left_out_, "more warning.", "more warnings."));
  return all;
}

void Warnings::tell_all() const {
  for (const std::string& text : list()) tell(text);
}

}  // namespace accelkit
