#include "place/shell.h"

#include <unistd.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "place/runtime.h"

namespace accelkit::place {
namespace {

// ACCELKIT_UNDO_NAME holds the length of our value, a colon, our value and, if NAME was set
// before, an equals sign and that value.
constexpr std::string_view undo_prefix = "ACCELKIT_UNDO_";

std::map<std::string, std::string> whole_environment() {
  std::map<std::string, std::string> all;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    const size_t sign = std::min(text.find('='), text.size() - 1);
    all.emplace(text.substr(0, sign), text.substr(sign + 1));
  }
  return all;
}

// Restores a variable. If the user has changed it since, their value stays, except that our entries
// are removed from a list.
void undo(const std::string& name, const std::string& record) {
  const size_t colon = record.find(':');
  const std::optional<int> length = parse_count(record.substr(0, colon));
  const std::optional<std::string> now = variable(name);
  if (!now || !length || colon == std::string::npos) return;
  const std::string ours = record.substr(colon + 1, *length);
  const std::string rest = record.substr(colon + 1 + ours.size());
  const std::string before = rest.empty() ? "" : rest.substr(1);
  if (now == ours) {
    rest.empty() ? unsetenv(name.c_str()) : setenv(name.c_str(), before.c_str(), 1);
  } else if (name == "LD_PRELOAD" || name == "GLIBC_TUNABLES") {
    std::vector<std::string> entries = list_entries(*now);
    for (const std::string& entry : list_entries(ours)) {
      if (std::ranges::count(list_entries(before), entry) == 0) std::erase(entries, entry);
    }
    setenv(name.c_str(), join(entries, ":").c_str(), 1);
  }
}

bool is_shell_name(const std::string& name) {
  return std::ranges::all_of(name, [](unsigned char c) { return isalnum(c) != 0 || c == '_'; });
}

}  // namespace

std::string shell_script(const std::function<Variables()>& choose) {
  const std::map<std::string, std::string> before = whole_environment();
  for (const auto& [name, record] : before) {
    if (!name.starts_with(undo_prefix) || !is_shell_name(name)) continue;
    undo(name.substr(undo_prefix.size()), record);
    unsetenv(name.c_str());
  }
  for (const auto& [name, value] : choose()) {
    const std::optional<std::string> old = variable(name);
    if (old == value) continue;
    set_variables({{name, value},
                   {std::string(undo_prefix) + name,
                    fmt::format("{}:{}{}", value.size(), value, old ? '=' + *old : "")}});
  }

  std::string script;
  const std::map<std::string, std::string> after = whole_environment();
  for (const auto& [name, value] : before) {
    if (!after.contains(name)) script += fmt::format("unset {};\n", name);
  }
  for (const auto& [name, value] : after) {
    if (before.contains(name) && before.at(name) == value) continue;
    script += fmt::format("export {}='{}';\n", name, join(split(value, '\''), "'\\''"));
  }
  return script;
}

}  // namespace accelkit::place
