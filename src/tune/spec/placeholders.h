// {name} stands for a value, and {{name}} for the text {name}. Other braces, and a shell's ${name},
// are only text. A value is never read again for placeholders.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace accelkit::tune {

using Bindings = std::map<std::string, std::string>;

// Throws Error for a name that has no value.
std::string filled(const std::string& text, const Bindings& bindings);
std::vector<std::string> filled(const std::vector<std::string>& words, const Bindings& bindings);

// Escapes a text, so that filled() gives it back unchanged.
std::string literal(const std::string& text);

std::vector<std::string> placeholders_in(const std::vector<std::string>& words);

// A name has digits, underscores and the letters of any script, and no digit first.
bool is_name_character(char c);
bool is_name(std::string_view text);

}  // namespace accelkit::tune
