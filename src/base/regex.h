#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace accelkit {

// A compiled regular expression. It matches bytes, so a text need not be UTF-8, and it does not
// recurse, so a text may have any length. Copies share the compiled form, and any number of threads
// may search at once. A search that would backtrack without end throws Error.
class Regex {
 public:
  enum class Syntax { ecmascript, posix_extended };

  // Both members point into the text that was searched.
  struct Match {
    std::string_view whole;
    std::optional<std::string_view> first_group;  // absent if it took no part in the match
  };

  // Throws Error if the pattern is not valid.
  Regex(const std::string& pattern, Syntax syntax);

  [[nodiscard]] bool has_groups() const;

  // Returns whether the pattern matches anywhere in the text.
  [[nodiscard]] bool is_found_in(std::string_view text) const;

  // Returns the matches that are not empty, from left to right and without overlaps.
  [[nodiscard]] std::vector<Match> find_all(std::string_view text) const;

 private:
  class Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace accelkit
