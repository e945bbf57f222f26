#pragma once

#include <random>
#include <string>

namespace accelkit {

// The text with up to three short stretches dropped, or replaced by a byte or by another stretch.
inline std::string damaged(std::string text, std::mt19937& random) {
  for (size_t changes = 1 + random() % 3; changes > 0 && !text.empty(); --changes) {
    const size_t source = random() % text.size();
    const std::string other = random() % 4 == 0 ? std::string(1, static_cast<char>(random()))
                                                : text.substr(source, random() % 4);
    const size_t place = random() % text.size();
    text.replace(place, random() % 4, other);
  }
  return text;
}

}  // namespace accelkit
