#pragma once

#include <simdjson.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"

namespace accelkit::tune {

// A value in a JSON document that knows where it stands. Every method throws an Error that names
// the place, as in KernelSpecification.Arguments[2].Size. A null counts as a missing member.
class JsonField {
 public:
  JsonField(simdjson::dom::element element, std::string place)
      : element_(element), place_(std::move(place)) {}

  [[nodiscard]] std::optional<JsonField> find(const char* key) const;
  [[nodiscard]] JsonField at(const char* key) const;

  // Returns an array's elements, or else the value alone.
  [[nodiscard]] std::vector<JsonField> list() const;
  // Returns no elements if the member is missing.
  [[nodiscard]] std::vector<JsonField> list_at(const char* key) const;

  // Returns a string, or the text of a number or of a truth value.
  [[nodiscard]] std::string word() const;
  [[nodiscard]] std::string word_at(const char* key, const std::string& otherwise) const;

  [[nodiscard]] Error error(std::string_view problem) const;

 private:
  simdjson::dom::element element_;
  std::string place_;
};

}  // namespace accelkit::tune
