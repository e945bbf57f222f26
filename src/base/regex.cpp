// The engine is PCRE2, whose matcher keeps its backtracking state on the heap.
#include "base/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>
#include <new>

#include "base/error.h"

namespace accelkit {
namespace {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

// Older releases of PCRE2 refuse a null pointer even for an empty text.
PCRE2_SPTR bytes_of(std::string_view text) {
  return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data());
}

std::string error_text(int code) {
  std::array<PCRE2_UCHAR, 256> text{};
  pcre2_get_error_message(code, text.data(), text.size());
  return reinterpret_cast<const char*>(text.data());
}

// The result has room for the whole match and the first group.
Owned<pcre2_match_data> make_match_data() {
  Owned<pcre2_match_data> data(pcre2_match_data_create(2, nullptr), pcre2_match_data_free);
  if (!data) throw std::bad_alloc();
  return data;
}

// Moves the POSIX bracket expression that starts `rest` to `result`, in PCRE2's syntax. In POSIX a
// backslash there is an ordinary character, and [.c.] and [=c=] stand for the character c.
void translate_brackets(std::string_view& rest, std::string& result) {
  const auto copy = [&](size_t length) {
    result += rest.substr(0, length);
    rest.remove_prefix(length);
  };
  copy(rest.starts_with("[^") ? 2 : 1);
  if (rest.starts_with(']')) copy(1);
  while (!rest.empty() && rest[0] != ']') {
    if (rest.starts_with("[:") && rest.find(":]") != std::string_view::npos) {
      copy(rest.find(":]") + 2);
    } else if ((rest.starts_with("[.") || rest.starts_with("[=")) && rest.size() > 4 &&
               rest[3] == rest[1] && rest[4] == ']') {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(rest[2]));
      rest.remove_prefix(5);
    } else {
      if (rest[0] == '\\') result += '\\';
      copy(1);
    }
  }
  if (!rest.empty()) copy(1);
}

// Rewrites the few parts of a POSIX extended expression that PCRE2 would read differently. PCRE2's
// own converter is experimental, and turns GNU's \w, \b and \< into plain characters.
std::string translate_posix(std::string_view rest) {
  std::string result;
  int open_groups = 0;
  while (!rest.empty()) {
    if (rest[0] == '[') {
      translate_brackets(rest, result);
      continue;
    }
    const std::string_view token = rest.substr(0, rest[0] == '\\' ? 2 : 1);
    rest.remove_prefix(token.size());
    if (token == "\\<") {
      result += R"(\b(?=\w))";
    } else if (token == "\\>") {
      result += R"(\b(?<=\w))";
    } else if (token == "{" && rest.starts_with(',')) {
      result += "{0";
    } else if (token == ")" && open_groups == 0) {
      result += "\\)";
    } else {
      if (token == "(") ++open_groups;
      if (token == ")") --open_groups;
      result += token;
    }
  }
  return result;
}

}  // namespace

class Regex::Compiled {
 public:
  Compiled(const std::string& pattern, Syntax syntax) : pattern_(pattern) {
    const bool is_posix = syntax == Syntax::posix_extended;
    const std::string source = is_posix ? translate_posix(pattern) : pattern;
    const uint32_t options =
        PCRE2_NEVER_UTF | PCRE2_DOLLAR_ENDONLY |
        (is_posix ? PCRE2_DOTALL
                  : PCRE2_ALT_BSUX | PCRE2_ALLOW_EMPTY_CLASS | PCRE2_MATCH_UNSET_BACKREF);
    int error = 0;
    PCRE2_SIZE offset = 0;
    code_.reset(pcre2_compile(bytes_of(source), source.size(), options, &error, &offset, nullptr));
    if (!code_) throw Error("'{}' is not a regular expression: {}", pattern, error_text(error));
    // Where the system forbids generated code, this fails and the interpreter does the work.
    pcre2_jit_compile(code_.get(), PCRE2_JIT_COMPLETE);
  }

  [[nodiscard]] uint32_t group_count() const {
    uint32_t count = 0;
    pcre2_pattern_info(code_.get(), PCRE2_INFO_CAPTURECOUNT, &count);
    return count;
  }

  // Both searches return PCRE2's result code.
  int search(std::string_view text, size_t start, uint32_t options, pcre2_match_data* data) const {
    const auto match = [&](uint32_t more) {
      return pcre2_match(code_.get(), bytes_of(text), text.size(), start, options | more, data,
                         nullptr);
    };
    const int result = match(0);
    return result == PCRE2_ERROR_JIT_STACKLIMIT ? match(PCRE2_NO_JIT) : result;
  }

  // This matcher follows all alternatives at once. It is slower, and does not capture groups.
  int search_without_backtracking(std::string_view text, pcre2_match_data* data) const {
    std::vector<int> states(1 << 16);
    return pcre2_dfa_match(code_.get(), bytes_of(text), text.size(), 0, PCRE2_DFA_SHORTEST, data,
                           nullptr, states.data(), states.size());
  }

  // Interprets a result code, and throws Error if the search gave up.
  [[nodiscard]] bool is_match(int result) const {
    if (result >= 0 || result == PCRE2_ERROR_NOMATCH) return result >= 0;
    throw Error("the regular expression '{}' is too costly to match ({}); simplify its repetitions",
                pattern_, error_text(result));
  }

 private:
  std::string pattern_;
  Owned<pcre2_code> code_{nullptr, pcre2_code_free};
};

Regex::Regex(const std::string& pattern, Syntax syntax)
    : compiled_(std::make_shared<Compiled>(pattern, syntax)) {}

bool Regex::has_groups() const {
  return compiled_->group_count() > 0;
}

bool Regex::is_found_in(std::string_view text) const {
  const auto data = make_match_data();
  int result = compiled_->search(text, 0, 0, data.get());
  if (result == PCRE2_ERROR_MATCHLIMIT)
    result = compiled_->search_without_backtracking(text, data.get());
  return compiled_->is_match(result);
}

std::vector<Regex::Match> Regex::find_all(std::string_view text) const {
  const auto data = make_match_data();
  const PCRE2_SIZE* bounds = pcre2_get_ovector_pointer(data.get());
  std::vector<Match> matches;
  for (size_t start = 0; start < text.size(); start = std::max(start + 1, bounds[1])) {
    const int result = compiled_->search(text, start, PCRE2_NOTEMPTY, data.get());
    if (!compiled_->is_match(result)) break;
    Match match{text.substr(bounds[0], bounds[1] - bounds[0]), std::nullopt};
    // A result of 1 says that no group took part.
    if (result != 1 && bounds[2] != PCRE2_UNSET)
      match.first_group = text.substr(bounds[2], bounds[3] - bounds[2]);
    matches.push_back(match);
  }
  return matches;
}

}  // namespace accelkit
