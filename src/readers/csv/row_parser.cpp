#include "readers/csv/row_parser.h"

#include <algorithm>
#include <utility>

#include "readers/text/text_file.h"

namespace accelkit::csv {
namespace {

bool is_line_end(char c) {
  return c == '\n' || c == '\r';
}

bool is_blank(char c) {
  return c == ' ' || c == '\t';
}

}  // namespace

void RowParser::feed(std::string_view text) {
  if (std::exchange(is_at_start_, false) && text.starts_with(byte_order_mark)) {
    text.remove_prefix(byte_order_mark.size());
  }
  while (!text.empty()) {
    text.remove_prefix(take_run(text));
    if (text.empty()) break;
    const char c = text.front();
    text.remove_prefix(1);
    ++pending_bytes_;
    take(c);
    if (c == '\r' || (c == '\n' && !follows_cr_)) ++line_;
    follows_cr_ = c == '\r';
  }
}

void RowParser::drop_row() {
  count_ = 0;
  pending_bytes_ = 0;
  state_ = State::before_cell;
}

std::string& RowParser::cell() {
  if (count_ == cells_.size()) cells_.emplace_back();
  if (state_ == State::before_cell) cells_[count_].clear();
  return cells_[count_];
}

// Takes at once the bytes that can only be more of the cell, and returns their number.
size_t RowParser::take_run(std::string_view text) {
  if (state_ != State::plain && state_ != State::quoted) return 0;
  const char stop = state_ == State::quoted ? '"' : delimiter_;
  const size_t size =
      std::ranges::find_if(text, [stop](char c) { return c == stop || is_line_end(c); }) -
      text.begin();
  cell().append(text.data(), size);
  pending_bytes_ += size;
  if (size > 0) follows_cr_ = false;
  return size;
}

void RowParser::take(char c) {
  if (state_ == State::quoted) {
    if (c == '"') {
      state_ = State::after_quote;
      quote_at_ = cell().size();
    }
    cell() += c;
  } else if (c == delimiter_) {
    end_cell();
  } else if (is_line_end(c)) {
    end_row();
  } else if (state_ == State::after_quote) {
    take_after_quote(c);
  } else if (c == '"') {
    cell().clear();
    state_ = State::quoted;
  } else if (!is_blank(c)) {
    cell() += c;
    state_ = State::plain;
  }
}

void RowParser::take_after_quote(char c) {
  std::string& text = cell();
  if (c == '"' && text.size() == quote_at_ + 1) {
    state_ = State::quoted;  // a doubled quote stands for one
    return;
  }
  if (c == '"') {
    quote_at_ = text.size();
  } else if (!is_blank(c)) {
    state_ = State::quoted;
  }
  text += c;
}

void RowParser::end_cell() {
  std::string& text = cell();
  if (state_ == State::after_quote) text.resize(quote_at_);
  while (state_ == State::plain && is_blank(text.back())) text.pop_back();
  state_ = State::before_cell;
  ++count_;
}

void RowParser::end_row() {
  pending_bytes_ = 0;
  if (count_ == 0 && state_ == State::before_cell) return;
  end_cell();
  cells_.resize(std::exchange(count_, 0));
  visit_(cells_, line_);
}

}  // namespace accelkit::csv
