#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>

namespace accelkit {

using NameId = uint32_t;

// Each distinct text once, so that equal names have equal ids. Id 0 is the empty text.
// References to texts stay valid as names are added.
class Names {
 public:
  Names() { intern(""); }
  Names(Names&&) = default;
  Names& operator=(Names&&) = default;

  NameId intern(std::string_view text);
  const std::string& operator[](NameId id) const { return texts_[id]; }
  [[nodiscard]] size_t size() const { return texts_.size(); }

 private:
  std::deque<std::string> texts_;
  std::unordered_map<std::string_view, NameId> ids_;
};

}  // namespace accelkit
