// The `column` layout, and `table`, which is the same in a box.
#include <algorithm>
#include <utility>

#include "base/text.h"
#include "render/cells.h"
#include "render/table_writer.h"

namespace accelkit {
namespace {

// Widths come from this many rows, so that a long listing streams. A later cell that is wider
// shifts its row, and loses nothing.
constexpr size_t measured_rows = 10'000;
// Narrower than this, names cannot be told apart; the line wraps instead.
constexpr size_t narrowest_text = 24;
// A digest's tables share one width, and stay readable in a log.
constexpr size_t compact_width = 100;
constexpr size_t widest_hanging = 24;

using Line = std::vector<std::string>;

// Broken at spaces. Every line is indented as the first is or, where that starts with short
// columns, to the last of them. A word that is too long stays whole.
std::string wrapped(const std::string& paragraph, size_t width) {
  const size_t gap = paragraph.rfind("  ", widest_hanging);
  const size_t indent = gap == std::string::npos ? 0 : gap + 2;
  std::string text = paragraph.substr(0, indent);
  size_t used = indent;
  for (const std::string& word : split(paragraph.substr(indent), ' ')) {
    if (used > indent) {
      const bool fits = used + 1 + display_width(word) <= width;
      text += fits ? " " : '\n' + std::string(indent, ' ');
      used = fits ? used + 1 : indent;
    }
    text += word;
    used += display_width(word);
  }
  return text + '\n';
}

class AlignedWriter : public TableWriter {
 public:
  explicit AlignedWriter(const WriterSetup& setup)
      : setup_(setup), format_(setup_.format), is_boxed_(format_.layout == Layout::table) {}

  void begin(const Table& table) override {
    table_ = &table;
    widths_.clear();
    shown_.clear();
    titles_.clear();
    for (const Heading& heading : table.columns) {
      titles_.push_back(display_heading(heading, table, format_));
    }
    separate();
    if (setup_.titles && (!table.is_compact || is_prose()))
      setup_.output.write(printable(table.title) + "\n\n");
  }

  void row(const Row& row) override {
    if (is_prose()) return;
    Line& line = waiting_.emplace_back();
    for (size_t i = 0; i < row.size(); ++i) {
      line.push_back(display_cell(row[i], table_->columns[i].unit, *table_, format_));
    }
    if (table_->is_compact && !is_boxed_) line[0].insert(0, "  ");
    if (!widths_.empty() || waiting_.size() == measured_rows) write_waiting();
  }

  void end() override {
    if (is_prose()) {
      for (const std::string& text : table_->as_text)
        setup_.output.write(wrapped(printable(text), compact_room()));
      return;
    }
    write_waiting();
    if (is_boxed_) write_rule();
    if (const auto hidden = static_cast<int64_t>(widths_.size() - shown_.size())) {
      setup_.output.write(counted(hidden, "column does", "columns do") +
                          " not fit this terminal; -f column:colmax=0 shows all.\n");
    }
  }

  void paragraph(const std::vector<std::string>& lines) override {
    separate();
    for (const std::string& line : lines) setup_.output.write(printable(line) + '\n');
  }

 private:
  void separate() {
    if (std::exchange(has_blocks_, true)) setup_.output.write("\n");
  }

  [[nodiscard]] bool is_prose() const { return !is_boxed_ && !table_->as_text.empty(); }

  [[nodiscard]] size_t compact_room() const {
    const size_t room = setup_.output.terminal_width();
    return room == 0 ? compact_width : std::min(room, compact_width);
  }

  [[nodiscard]] bool is_text(size_t column) const {
    return table_->columns[column].unit == Unit::text;
  }

  void write_waiting() {
    if (widths_.empty()) {
      measure();
      write_header();
    }
    for (const Line& line : waiting_) write_line(line, false);
    waiting_.clear();
  }

  void measure() {
    for (size_t i = 0; i < titles_.size(); ++i) {
      size_t width = 0;
      for (const Line& line : waiting_) width = std::max(width, display_width(line[i]));
      if (is_text(i) && format_.widest_text > 0) width = std::min(width, format_.widest_text);
      widths_.push_back(std::max(width, display_width(titles_[i])));
      shown_.push_back(i);
    }
    limits_.assign(widths_.size(),
                   format_.widest_text > 0 ? format_.widest_text : std::string::npos);
    if (format_.widest_text > 0) return;

    const size_t room = table_->is_compact ? compact_room() : setup_.output.terminal_width();
    if (room > 0) fit(room);
  }

  [[nodiscard]] size_t line_width() const {
    size_t total = is_boxed_ ? 4 : 0;
    for (const size_t column : shown_) total += widths_[column] + (is_boxed_ ? 3 : 2);
    return total - (is_boxed_ ? 3 : 2);
  }

  // Names give way first, then spare columns from the right. A digest is also stretched to fit.
  void fit(size_t room) {
    std::vector<size_t> names;
    std::ranges::copy_if(shown_, std::back_inserter(names), [&](size_t i) { return is_text(i); });
    if (names.empty()) return;
    if (table_->is_compact) names.erase(names.begin(), names.end() - 1);  // any other is the Source
    size_t slack = 0;
    for (const size_t i : names) slack += widths_[i] - std::min(widths_[i], narrowest_text);

    for (size_t i = widths_.size(); i-- > 0 && line_width() > room + slack;) {
      if (table_->columns[i].is_spare) std::erase(shown_, i);
    }
    for (size_t total = line_width(); total > room; --total) {
      const size_t widest =
          *std::ranges::max_element(names, {}, [&](size_t i) { return widths_[i]; });
      if (widths_[widest] <= narrowest_text) return;
      limits_[widest] = --widths_[widest];
    }
    if (table_->is_compact) widths_[names[0]] += room - line_width();
  }

  void write_header() {
    if (is_boxed_) write_rule();
    if (!format_.header) return;
    write_line(titles_, true);
    if (is_boxed_) return write_rule();
    if (table_->is_compact) return;
    Line dashes;
    for (const size_t width : widths_) dashes.emplace_back(width, '-');
    write_line(dashes, true);
  }

  void write_rule() {
    std::string rule = "+";
    for (const size_t i : shown_) rule += std::string(widths_[i] + 2, '-') + '+';
    setup_.output.write(rule + '\n');
  }

  void write_line(const Line& line, bool is_header) {
    std::string text = is_boxed_ ? "| " : (format_.like_nsys ? " " : "");
    for (const size_t i : shown_) {
      const std::string cell = is_text(i) && !is_header ? clipped(line[i], limits_[i]) : line[i];
      const size_t padding = widths_[i] - std::min(widths_[i], display_width(cell));
      size_t left = is_text(i) ? 0 : padding;
      if (is_header && format_.like_nsys) left = padding / 2;
      text.append(left, ' ').append(cell).append(padding - left, ' ');
      if (i != shown_.back()) text += is_boxed_ ? " | " : "  ";
    }
    if (is_boxed_) {
      text += " |";
    } else if (!format_.like_nsys) {
      text.erase(text.find_last_not_of(' ') + 1);
    }
    setup_.output.write(text + '\n');
  }

  WriterSetup setup_;
  const Format& format_;
  bool is_boxed_;
  bool has_blocks_ = false;
  const Table* table_ = nullptr;
  Line titles_;
  std::vector<Line> waiting_;
  std::vector<size_t> shown_;
  std::vector<size_t> widths_;
  std::vector<size_t> limits_;  // beyond which text is clipped
};

}  // namespace

std::unique_ptr<TableWriter> make_aligned_writer(const WriterSetup& setup) {
  return std::make_unique<AlignedWriter>(setup);
}

}  // namespace accelkit
