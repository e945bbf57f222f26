#include "place/preset.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "base/toml_file.h"

namespace accelkit::place {
namespace {

std::optional<std::string> as_value(const toml::node& node) {
  if (!node.is_array()) return as_word(node);
  std::vector<std::string> words;
  for (const toml::node& element : *node.as_array())
    words.push_back(as_word(element).value_or("?"));
  return join(words, ",");
}

}  // namespace

std::vector<PresetEntry> read_preset(const std::string& path) {
  std::vector<PresetEntry> entries;
  for (const auto& [name, node] : read_toml(path)) {
    const int line = static_cast<int>(node.source().begin.line);
    const std::optional<std::string> value = as_value(node);
    if (!value) {
      throw Error("{}, line {}: {} must be text, a number, true or false; a preset has no sections",
                  path, line, name.str());
    }
    std::string key(name.str());
    std::ranges::replace(key, '_', '-');
    entries.push_back({key, *value, line});
  }
  return entries;
}

}  // namespace accelkit::place
