#include "tune/spec/toml_values.h"

#include <algorithm>

#include "base/numbers.h"
#include "base/text.h"
#include "tune/constraints/expression.h"

namespace accelkit::tune::toml_values {

void for_each_entry(Node node, const std::function<void(const std::string&, Node)>& read) {
  if (!node.is_table()) throw Error("it must be a table, with a [heading]");
  std::vector<std::pair<std::string, const toml::node*>> entries;
  for (const auto& [key, value] : *node.as_table()) entries.emplace_back(key.str(), &value);
  std::ranges::stable_sort(entries, [](const auto& a, const auto& b) {
    return a.second->source().begin < b.second->source().begin;
  });
  for (const auto& [key, value] : entries) {
    try {
      read(key, *value);
    } catch (const LineError&) {
      throw;
    } catch (const Error& error) {
      throw LineError("line {}, {}: {}", value->source().begin.line, key, error.what());
    }
  }
}

void read_table(Node node, const Readers& readers) {
  for_each_entry(node, [&](const std::string& key, Node value) {
    const auto reader = std::ranges::find(readers, key, &Readers::value_type::first);
    if (reader != readers.end()) return reader->second(value);
    std::vector<std::string> keys;
    for (const auto& [known, read] : readers) keys.push_back(known);
    throw Error("there is no such key here, only {}. {}", join(keys, ", "), place_of_keys);
  });
}

std::string word(Node node) {
  std::optional<std::string> text = as_word(node);
  if (!text || text->find('\0') != std::string::npos) throw Error("it must be text or a number");
  return *std::move(text);
}

std::vector<std::string> words(Node node) {
  if (!node.is_array()) throw Error(R"(it must be a list, as in ["a", "b"]; no shell splits it)");
  std::vector<std::string> all;
  for (Node element : *node.as_array()) all.push_back(word(element));
  return all;
}

int count(Node node, int least) {
  const int number = parse_count(word(node)).value_or(-1);
  if (number < least || number > max_number)
    throw Error("it must be a whole number from {} to {}", least, max_number);
  return number;
}

bool flag(Node node) {
  if (!node.is_boolean()) throw Error("it must be true or false");
  return *node.value<bool>();
}

std::string expression(Node node) {
  names_in_expression(word(node));
  return word(node);
}

}  // namespace accelkit::tune::toml_values
