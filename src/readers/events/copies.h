#pragma once

#include <cstdint>
#include <string_view>

namespace accelkit {

// Where a copy goes.
struct Route {
  uint32_t direction = 0;   // an index into copy_directions
  std::string_view source;  // one of memory_kinds, or empty
  std::string_view target;
};

// Reads any vendor's name for a copy: "Memcpy HtoD (Pageable -> Device)", "...MemoryCopy(M2D)",
// "MEMORY_COPY_HOST_TO_DEVICE", "host to device".
Route route_of(std::string_view name);

// Returns the direction between two places given by their initials, such as 'H' and 'D', or 0.
uint32_t direction_between(char from, char to);

// Returns the direction that letters such as "HtoD" mean, or 0.
uint32_t direction_in_letters(std::string_view letters);

// Completes a route from a direction and a vendor's words for its two ends. Any may be unknown.
Route route_with_memory(uint32_t direction, std::string_view source, std::string_view target);

// Returns the one of memory_kinds that a word such as "Pinned" or "device_static" means, or empty.
std::string_view memory_kind_of(std::string_view word);

// Returns the text between the last parentheses, or empty.
std::string_view in_parentheses(std::string_view text);

}  // namespace accelkit
