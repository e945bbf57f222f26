#include "tune/spec/placeholders.h"

#include <algorithm>
#include <functional>

#include "base/error.h"

namespace accelkit::tune {
namespace {

std::string replaced(const std::string& text,
                     const std::function<std::string(const std::string&)>& value_of,
                     bool has_escapes = true) {
  std::string result;
  size_t done = 0;
  for (size_t open = 0; (open = text.find('{', open)) != std::string::npos; ++open) {
    const size_t close = text.find_first_of("{}", open + 1);
    if (close == std::string::npos || text[close] != '}') continue;
    const std::string name = text.substr(open + 1, close - open - 1);
    const char before = open > done ? text[open - 1] : ' ';
    if (!is_name(name) || before == '$') continue;
    const size_t doubled = has_escapes && before == '{' && text[close + 1] == '}' ? 1 : 0;
    result += text.substr(done, open - doubled - done) +
              (doubled > 0 ? '{' + name + '}' : value_of(name));
    done = close + doubled + 1;
  }
  return result + text.substr(done);
}

}  // namespace

std::string filled(const std::string& text, const Bindings& bindings) {
  return replaced(text, [&](const std::string& name) {
    const auto found = bindings.find(name);
    if (found == bindings.end()) throw Error("{{{}}} has no value in '{}'", name, text);
    return found->second;
  });
}

std::vector<std::string> filled(const std::vector<std::string>& words, const Bindings& bindings) {
  std::vector<std::string> result;
  for (const std::string& word : words) result.push_back(filled(word, bindings));
  return result;
}

std::string literal(const std::string& text) {
  return replaced(text, [](const std::string& name) { return "{{" + name + "}}"; }, false);
}

std::vector<std::string> placeholders_in(const std::vector<std::string>& words) {
  std::vector<std::string> names;
  for (const std::string& word : words)
    replaced(word, [&](const std::string& name) { return names.emplace_back(name); });
  return names;
}

bool is_name_character(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return isalnum(byte) != 0 || c == '_' || byte >= 0x80;
}

bool is_name(std::string_view text) {
  return !text.empty() && isdigit(static_cast<unsigned char>(text[0])) == 0 &&
         std::ranges::all_of(text, is_name_character);
}

}  // namespace accelkit::tune
