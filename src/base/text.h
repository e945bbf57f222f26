#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace accelkit {

// The text with control characters, direction overrides and invalid UTF-8 written as escapes
// (\x1b, \u202e), so that it cannot act on a terminal or break a line.
std::string printable(std::string_view text);

// The text as a JSON string, with its quotes. Invalid UTF-8 becomes U+FFFD.
std::string json_string(std::string_view text);

// The text in double quotes, with its own doubled.
std::string csv_quoted(std::string_view text);

// The terminal cells that printable text takes.
size_t display_width(std::string_view text);

// Printable text cut to at most `width` cells, ending in an ellipsis if it was cut.
std::string clipped(std::string_view text, size_t width);

// Without blanks and line ends around it.
std::string_view trimmed(std::string_view text);

// Only the ASCII letters and digits, in lower case: for names that are spelled in many ways.
std::string folded(std::string_view text);

// Keeps empty parts: "a,,b" has three.
std::vector<std::string> split(std::string_view text, char separator);

std::string join(const std::vector<std::string>& parts, std::string_view separator);

}  // namespace accelkit
