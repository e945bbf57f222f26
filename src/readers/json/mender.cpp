#include "readers/json/mender.h"

#include <algorithm>

#include "readers/text/zeros.h"

namespace accelkit::json {
namespace {

constexpr size_t nowhere = std::string_view::npos;

std::string_view after_blanks(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \n\r\t"), text.size()));
}

// Returns the key that the text starts with, after a comma and up to a colon.
std::optional<std::string_view> next_key(std::string_view text) {
  constexpr size_t longest_key = 256;
  if (!text.starts_with(',')) return std::nullopt;
  text = after_blanks(text.substr(1));
  const size_t end = text.substr(0, longest_key).find('"', 1);
  if (!text.starts_with('"') || end == nowhere) return std::nullopt;
  if (!after_blanks(text.substr(end + 1)).starts_with(':')) return std::nullopt;
  return text.substr(1, end - 1);
}

// Whether the text can follow a value inside the container that `closer` closes.
bool can_follow_value(std::string_view text, char closer) {
  if (text.starts_with(',') && closer == ']') return true;
  if (next_key(text)) return true;
  if (text.starts_with(',')) text = after_blanks(text.substr(1));  // writers leave a last comma
  if (!text.starts_with(closer)) return false;
  text = after_blanks(text.substr(1));
  return text.empty() || std::string_view(",}]\0", 4).find(text[0]) != nowhere;
}

class Mender {
 public:
  Mender(std::string_view text, std::string& mended) : text_(text), mended_(mended) {}

  MendedObject run(int most_depth) {
    char previous = '\0';  // the last character outside strings that is not blank
    while (at_ < text_.size() && !is_over()) {
      const char c = text_[at_];
      if (c == '"') {
        take_string(previous);
      } else {
        take_mark(c, most_depth);
      }
      if (c > ' ') previous = c;
    }
    mended_ += text_.substr(copied_, at_ - copied_);
    result_.length = at_;
    return result_;
  }

 private:
  [[nodiscard]] bool is_over() const { return result_.outcome != MendedObject::needs_more_text; }
  [[nodiscard]] bool is_at_zeros() const { return text_.substr(at_).starts_with(run_of_zeros); }

  void take_mark(char c, int most_depth) {
    if (c == '\0' && is_at_zeros()) {
      result_.outcome = MendedObject::meets_zeros;
      return;
    }
    ++at_;
    if (c == '{' || c == '[') closers_ += c == '{' ? '}' : ']';
    if (c == '}' || c == ']') closers_.pop_back();
    if (closers_.empty()) result_.outcome = MendedObject::whole;
    if (std::ssize(closers_) > most_depth) result_.outcome = MendedObject::too_deep;
  }

  // Only an event's name and its arguments hold a user's text, and those end at the quote after
  // which the JSON can go on. Keys and other values end at their first quote.
  void take_string(char previous) {
    const bool is_value = previous == ':' || closers_.back() == ']';
    const bool may_hold_quotes = is_value && (closers_.size() > 1 || is_at_name_);
    if (!is_value) is_at_name_ = text_.substr(at_).starts_with(R"("name")");
    has_inner_quote_ = false;
    inner_depth_ = 0;
    for (++at_; at_ < text_.size(); ++at_) {
      const char c = text_[at_];
      if (c == '\0' && is_at_zeros()) result_.outcome = MendedObject::meets_zeros;
      if (c == '\n' && has_inner_quote_) result_.outcome = MendedObject::malformed;
      if (is_over()) return;
      if (c == '\\' && at_ + 1 < text_.size()) ++at_;
      inner_depth_ +=
          static_cast<int>(c == '{' || c == '[') - static_cast<int>(c == '}' || c == ']');
      if (c != '"') continue;
      if (!may_hold_quotes || ends_value()) {
        ++at_;
        return;
      }
      // The string has run on into its event's other members, so a comma or a quote is missing.
      if (text_.substr(at_).starts_with(R"("pid":)")) result_.outcome = MendedObject::malformed;
      escape_quote();
    }
  }

  // A name may itself hold JSON, so a quote inside its brackets does not end it. In Chrome's format
  // the name is followed by "pid", which settles the matter even if the brackets do not match.
  [[nodiscard]] bool ends_value() const {
    const std::string_view rest = after_blanks(text_.substr(at_ + 1));
    if (!has_inner_quote_ && rest.substr(0, 256).find('\0') != nowhere) return true;
    if (closers_.size() == 1 && next_key(rest) == "pid") return true;
    return (!has_inner_quote_ || inner_depth_ <= 0) && can_follow_value(rest, closers_.back());
  }

  void escape_quote() {
    has_inner_quote_ = true;
    if (!result_.first_quote) result_.first_quote = at_;
    mended_ += text_.substr(copied_, at_ - copied_);
    mended_ += '\\';
    copied_ = at_;
  }

  std::string_view text_;
  std::string& mended_;
  MendedObject result_;
  size_t at_ = 0;
  size_t copied_ = 0;    // the text before this has been appended
  std::string closers_;  // of the containers that are open
  bool is_at_name_ = false;
  bool has_inner_quote_ = false;
  int inner_depth_ = 0;  // of the brackets inside the current string
};

}  // namespace

MendedObject mend_object(std::string_view text, int most_depth, std::string& mended) {
  if (!text.starts_with('{')) return {MendedObject::malformed};
  return Mender(text, mended).run(most_depth);
}

}  // namespace accelkit::json
