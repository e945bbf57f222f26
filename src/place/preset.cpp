#include "place/preset.h"

#include <toml++/toml.h>

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

namespace accelkit::place {
namespace {

constexpr uint64_t max_file_bytes = 1 << 16;

std::optional<std::string> as_word(const toml::node& node) {
  if (node.is_boolean()) return *node.value<bool>() ? "on" : "off";
  if (node.is_integer()) return std::to_string(*node.value<int64_t>());
  if (!node.is_array()) return node.value<std::string>();
  std::vector<std::string> words;
  for (const toml::node& element : *node.as_array())
    words.push_back(as_word(element).value_or("?"));
  return join(words, ",");
}

toml::table parse_file(const std::string& path) {
  const InputFile file(path);
  if (file.size() > max_file_bytes) throw Error("{}: too large for a preset", path);
  const std::string text = file.head(file.size());
  if (text.find('\0') != std::string::npos)
    throw Error("{}: not UTF-8 text, which TOML must be; save it as that", path);
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw Error(R"({}, line {}: {}; a line looks like allocator = "jemalloc")", path,
                error.source().begin.line, error.description());
  }
}

}  // namespace

std::vector<PresetEntry> read_preset(const std::string& path) {
  std::vector<PresetEntry> entries;
  for (const auto& [name, node] : parse_file(path)) {
    const int line = static_cast<int>(node.source().begin.line);
    const std::optional<std::string> value = as_word(node);
    if (!value) {
      throw Error(
          "{}, line {}: {} must be text, a whole number, true or false; a preset has no sections",
          path, line, name.str());
    }
    std::string key(name.str());
    std::ranges::replace(key, '_', '-');
    entries.push_back({key, *value, line});
  }
  return entries;
}

}  // namespace accelkit::place
