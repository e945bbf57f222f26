#define TOML_IMPLEMENTATION
#include "base/toml_file.h"

#include "base/error.h"
#include "base/file.h"

namespace accelkit {

toml::table read_toml(const std::string& path) {
  constexpr uint64_t max_bytes = 4 << 20;
  const InputFile file(path);
  if (file.size() > max_bytes)
    throw Error("{}: larger than the limit of {} MB", path, max_bytes >> 20);
  const std::string text = file.head(file.size());
  if (text.find('\0') != std::string::npos)
    throw Error("{}: not UTF-8 text, which TOML must be; save it as that", path);
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw Error(R"({}, line {}: {}; a line looks like name = "text")", path,
                error.source().begin.line, error.description());
  }
}

std::optional<std::string> as_word(const toml::node& node) {
  if (node.is_boolean()) return *node.value<bool>() ? "true" : "false";
  if (node.is_integer()) return std::to_string(*node.value<int64_t>());
  if (node.is_floating_point()) return fmt::format("{}", *node.value<double>());
  return node.value<std::string>();
}

}  // namespace accelkit
