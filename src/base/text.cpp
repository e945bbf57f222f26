#include "base/text.h"

#include <fmt/ranges.h>
#include <utf8proc.h>

#include <algorithm>

namespace accelkit {
namespace {

struct Character {
  int32_t code;  // The code is negative for a byte that is not UTF-8.
  std::string_view bytes;
};

Character take_character(std::string_view& text) {
  int32_t code = -1;
  const auto length = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()),
                                       static_cast<utf8proc_ssize_t>(text.size()), &code);
  const Character character{length > 0 ? code : -1, text.substr(0, length > 0 ? length : 1)};
  text.remove_prefix(character.bytes.size());
  return character;
}

bool is_plain_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

bool acts_on_display(int32_t code) {
  const bool control = code < 0x20 || (code >= 0x7f && code <= 0x9f);
  const bool breaks_or_reorders =
      (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return control || breaks_or_reorders;
}

}  // namespace

std::string printable(std::string_view text) {
  if (is_plain_ascii(text)) return std::string(text);
  std::string result;
  while (!text.empty()) {
    const auto [code, bytes] = take_character(text);
    if (!acts_on_display(code)) {
      result += bytes;
    } else if (bytes.size() == 1) {
      result += fmt::format("\\x{:02x}", static_cast<uint8_t>(bytes[0]));
    } else {
      result += fmt::format("\\u{:04x}", code);
    }
  }
  return result;
}

std::string json_string(std::string_view text) {
  std::string result = "\"";
  while (!text.empty()) {
    const auto [code, bytes] = take_character(text);
    if (acts_on_display(code)) {
      result += fmt::format("\\u{:04x}", code < 0 ? 0xfffd : code);
    } else {
      if (code == '"' || code == '\\') result += '\\';
      result += bytes;
    }
  }
  return result + '"';
}

std::string csv_quoted(std::string_view text) {
  return '"' + join(split(text, '"'), "\"\"") + '"';
}

size_t display_width(std::string_view text) {
  if (is_plain_ascii(text)) return text.size();
  size_t width = 0;
  while (!text.empty()) width += utf8proc_charwidth(take_character(text).code);
  return width;
}

std::string clipped(std::string_view text, size_t width) {
  if (display_width(text) <= width) return std::string(text);
  std::string result;
  for (size_t used = 0; !text.empty();) {
    const auto [code, bytes] = take_character(text);
    used += utf8proc_charwidth(code);
    if (used >= width) break;
    result += bytes;
  }
  return result + "…";
}

std::string_view trimmed(std::string_view text) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; };
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  return text;
}

std::string folded(std::string_view text) {
  std::string result;
  for (const char c : text) {
    const auto lower = static_cast<char>(c | 0x20);
    if (lower >= 'a' && lower <= 'z') result += lower;
    if (c >= '0' && c <= '9') result += c;
  }
  return result;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    parts.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

}  // namespace accelkit
