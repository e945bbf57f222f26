#include "readers/events/copies.h"

#include <algorithm>
#include <string>

#include "base/text.h"
#include "model/labels.h"

namespace accelkit {
namespace {

constexpr size_t nowhere = std::string_view::npos;

// Intel's letters: memory from malloc, and host, device and shared memory of the runtime.
Route intel_route(char from, char to) {
  const auto side = [](char place) { return place == 'M' || place == 'H' ? 'H' : 'D'; };
  const auto kind = [](char place) -> std::string_view {
    if (place == 'M') return "Pageable";
    if (place == 'H') return "Pinned";
    return place == 'S' ? "Managed" : "Device";
  };
  return {direction_between(side(from), side(to)), kind(from), kind(to)};
}

uint32_t spelled_direction(std::string_view name) {
  const std::string words = folded(name);
  if (words.find("hosttodevice") != nowhere) return direction_between('H', 'D');
  if (words.find("devicetohost") != nowhere) return direction_between('D', 'H');
  if (words.find("devicetodevice") != nowhere) return direction_between('D', 'D');
  return words.find("hosttohost") != nowhere ? direction_between('H', 'H') : 0;
}

}  // namespace

uint32_t direction_between(char from, char to) {
  const auto matches = [&](std::string_view label) {
    return label[0] == from && label[label.rfind('-') + 1] == to;
  };
  const auto* label = std::find_if(copy_directions.begin() + 1, copy_directions.end(), matches);
  return label == copy_directions.end() ? 0 : label - copy_directions.begin();
}

std::string_view in_parentheses(std::string_view text) {
  const size_t open = text.rfind('(');
  const size_t close = text.rfind(')');
  return open < close && close != nowhere ? text.substr(open + 1, close - open - 1) : "";
}

std::string_view memory_kind_of(std::string_view word) {
  const auto is_same = [](char a, char b) {
    return (a | 0x20) == (b | 0x20) || (a == '_' && b == ' ');
  };
  const auto* kind = std::ranges::find_if(memory_kinds, [&](std::string_view known) {
    return std::ranges::equal(word, known, is_same);
  });
  return kind == memory_kinds.end() || *kind == "Unknown" ? "" : *kind;
}

uint32_t direction_in_letters(std::string_view letters) {
  const bool is_letters = letters.size() == 4 && letters.substr(1, 2) == "to";
  return is_letters ? direction_between(letters[0], letters[3]) : 0;
}

Route route_with_memory(uint32_t direction, std::string_view source, std::string_view target) {
  Route route{direction, memory_kind_of(source), memory_kind_of(target)};
  if (direction == 0 && !route.source.empty() && !route.target.empty()) {
    const auto side = [](std::string_view kind) {
      return kind == "Pageable" || kind == "Pinned" ? 'H' : 'D';
    };
    route.direction = direction_between(side(route.source), side(route.target));
  }
  const std::string_view label = copy_directions[route.direction];
  if (route.source.empty() && label.starts_with("Device")) route.source = "Device";
  if (route.target.empty() && label.ends_with("Device")) route.target = "Device";
  return route;
}

Route route_of(std::string_view name) {
  constexpr std::string_view kineto_prefix = "Memcpy ";
  const std::string_view ends = in_parentheses(name);
  const std::string_view code =
      name.starts_with(kineto_prefix) ? name.substr(kineto_prefix.size(), 4) : ends;
  if (code.size() >= 3 && code[1] == '2') return intel_route(code[0], code[2]);

  uint32_t direction = direction_in_letters(code);
  if (direction == 0) direction = spelled_direction(name);
  const size_t arrow = ends.find(" -> ");
  if (arrow == nowhere) return route_with_memory(direction, {}, {});
  return route_with_memory(direction, ends.substr(0, arrow), ends.substr(arrow + 4));
}

}  // namespace accelkit
