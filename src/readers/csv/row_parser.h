#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace accelkit::csv {

// Splits text, which may come in any pieces, into rows of cells. It reads RFC 4180 and refuses
// nothing: blanks around a cell and empty lines are dropped, a line may end in CR, LF or both, and
// a quote that neither opens nor closes a cell is text.
class RowParser {
 public:
  using Cells = std::vector<std::string>;
  // `line` is the one on which the row ends. The visitor may take the cells.
  using Visitor = std::function<void(Cells& cells, size_t line)>;

  RowParser(char delimiter, Visitor visit) : delimiter_(delimiter), visit_(std::move(visit)) {}

  void feed(std::string_view text);
  // Ends a last row that has no line end.
  void finish() { end_row(); }
  // Forgets the row that has not ended yet.
  void drop_row();

  // Whether the text so far ends inside a cell's quotes.
  [[nodiscard]] bool is_in_quotes() const { return state_ == State::quoted; }

  [[nodiscard]] size_t line() const { return line_; }
  // Of the row that has not ended yet.
  [[nodiscard]] size_t pending_bytes() const { return pending_bytes_; }

 private:
  enum class State : uint8_t { before_cell, plain, quoted, after_quote };

  std::string& cell();
  size_t take_run(std::string_view text);
  void take(char c);
  void take_after_quote(char c);
  void end_cell();
  void end_row();

  char delimiter_;
  Visitor visit_;
  Cells cells_;  // the first count_ are this row's ended ones; the rest keep their memory
  size_t count_ = 0;
  State state_ = State::before_cell;
  size_t quote_at_ = 0;  // in the cell, of the quote that may have closed it
  bool is_at_start_ = true;
  bool follows_cr_ = false;
  size_t line_ = 1;
  size_t pending_bytes_ = 0;
};

}  // namespace accelkit::csv
