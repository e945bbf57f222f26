#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace accelkit {

using NameId = uint32_t;

// Each distinct text once, so that equal names have equal ids. Id 0 is the empty text. References
// to texts stay valid as names are added.
//
// Copies share their texts, so that slices of a trace are cheap. While one thread adds a name, no
// other may use any copy.
class Names {
 public:
  Names() { intern(""); }

  NameId intern(std::string_view text);
  const std::string& operator[](NameId id) const { return table_->texts[id]; }
  [[nodiscard]] size_t size() const { return table_->texts.size(); }

  // An estimate of the memory that the names take.
  [[nodiscard]] size_t bytes() const { return table_->bytes; }

  template <class Test>
  [[nodiscard]] bool any_of(Test test) const {
    for (const std::string& text : table_->texts) {
      if (test(text)) return true;
    }
    return false;
  }

 private:
  // The index is open-addressed, since a trace may have millions of names.
  struct Table {
    struct Slot {
      uint32_t hash = 0;  // 0 if the slot is free
      NameId id = 0;
    };
    std::deque<std::string> texts;
    std::vector<Slot> slots = std::vector<Slot>(64);
    size_t bytes = 0;
  };

  void grow();

  std::shared_ptr<Table> table_ = std::make_shared<Table>();
};

// Remembers a property of each name, since a trace has many events and few names. It is for one
// thread.
template <class Property>
class NameCache {
 public:
  NameCache(Names names, std::function<Property(const std::string&)> find)
      : names_(std::move(names)), find_(std::move(find)), known_(names_.size()) {}

  Property operator()(NameId name) {
    std::optional<Property>& known = known_[name];
    if (!known) known = find_(names_[name]);
    return *known;
  }

 private:
  Names names_;
  std::function<Property(const std::string&)> find_;
  std::vector<std::optional<Property>> known_;
};

}  // namespace accelkit
