#include "tune/spec/json_field.h"

namespace accelkit::tune {

std::optional<JsonField> JsonField::find(const char* key) const {
  if (!element_.is_object()) throw error("it must be an object");
  simdjson::dom::element member;
  if (element_[key].get(member) != simdjson::SUCCESS || member.is_null()) return std::nullopt;
  return JsonField(member, place_.empty() ? key : place_ + '.' + key);
}

JsonField JsonField::at(const char* key) const {
  std::optional<JsonField> member = find(key);
  if (!member) throw error(fmt::format("it has no {}, which a T1 file needs", key));
  return *std::move(member);
}

std::vector<JsonField> JsonField::list() const {
  if (!element_.is_array()) return {*this};
  std::vector<JsonField> all;
  for (const simdjson::dom::element element : simdjson::dom::array(element_))
    all.emplace_back(element, fmt::format("{}[{}]", place_, all.size()));
  return all;
}

std::vector<JsonField> JsonField::list_at(const char* key) const {
  const std::optional<JsonField> member = find(key);
  return member ? member->list() : std::vector<JsonField>();
}

std::string JsonField::word() const {
  if (element_.is_number() || element_.is_bool()) return simdjson::minify(element_);
  std::string_view text;
  if (element_.get(text) != simdjson::SUCCESS || text.find('\0') != std::string::npos)
    throw error("it must be text or a number");
  return std::string(text);
}

std::string JsonField::word_at(const char* key, const std::string& otherwise) const {
  const std::optional<JsonField> member = find(key);
  return member ? member->word() : otherwise;
}

Error JsonField::error(std::string_view problem) const {
  return place_.empty() ? Error("{}", problem) : Error("{}: {}", place_, problem);
}

}  // namespace accelkit::tune
