// Reads the values of a spec's file. Every function throws Error for a value of the wrong kind.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/toml_file.h"

namespace accelkit::tune::toml_values {

using Node = const toml::node&;
using Readers = std::vector<std::pair<std::string, std::function<void(Node)>>>;

inline constexpr const char* place_of_keys =
    "Keys of the whole spec stand above the first [heading]";

// An error whose message names its line already.
class LineError : public Error {
 public:
  using Error::Error;
};

// Visits a table's entries in the file's order, which is also that of the results' columns.
void for_each_entry(Node node, const std::function<void(const std::string&, Node)>& read);

// Gives each entry to the reader of its key.
void read_table(Node node, const Readers& readers);

std::string word(Node node);
std::vector<std::string> words(Node node);
int count(Node node, int least);
bool flag(Node node);
std::string expression(Node node);

}  // namespace accelkit::tune::toml_values
