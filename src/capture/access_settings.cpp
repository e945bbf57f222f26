#include "capture/access_settings.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "capture/writer.h"

namespace accelkit::capture {
namespace {

uint64_t positive_number(const char* variable, uint64_t otherwise) {
  const char* text = getenv(variable);
  const uint64_t number = text != nullptr ? strtoull(text, nullptr, 10) : 0;
  return number > 0 ? number : otherwise;
}

bool holds_any_line(std::string_view name, std::string_view lines) {
  while (!lines.empty()) {
    const size_t length = std::min(lines.find('\n'), lines.size());
    if (length > 0 && name.find(lines.data(), 0, length) != std::string_view::npos) return true;
    lines.remove_prefix(std::min(length + 1, lines.size()));
  }
  return false;
}

}  // namespace

AccessSettings AccessSettings::from_environment() {
  AccessSettings settings;
  const char* level = getenv(accesses_variable);
  if (level == nullptr) return settings;
  settings.counts = true;
  if (strcmp(level, trace_accesses) == 0)
    settings.trace_limit = positive_number(trace_limit_variable, default_trace_limit);
  settings.every = positive_number(every_variable, 1);
  if (const char* filter = getenv(kernel_filter_variable)) {
    const char* copy = strdup(filter);  // the program may change its environment
    settings.kernel_filter = copy != nullptr ? copy : filter;
  }
  return settings;
}

Coverage AccessSettings::choose(std::string_view kernel, uint64_t earlier_launches) const {
  if (!kernel_filter.empty() && !holds_any_line(kernel, kernel_filter))
    return Coverage::filtered_out;
  return earlier_launches % every == 0 ? Coverage::whole : Coverage::sampled_out;
}

void AccessSettings::record(std::string_view backend, bool sees_transfers) const {
  write(AccessSettingRecord{counts ? every : 0, trace_limit, name_id(backend),
                            sees_transfers ? 1U : 0U},
        kernel_filter);
}

}  // namespace accelkit::capture
