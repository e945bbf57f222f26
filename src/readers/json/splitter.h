#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/column.h"
#include "base/error.h"
#include "readers/text/text_file.h"

namespace accelkit::json {

// The text ended inside a value. All that was complete has been handed out.
class CutShort : public Error {
 public:
  using Error::Error;
};

// The text is not JSON, or is past a limit.
class Malformed : public Error {
 public:
  using Error::Error;
};

// Consecutive objects of an array, as an array of their own, with readable bytes after it.
struct Batch {
  static constexpr size_t padding = 64;

  std::span<char> text;
  uint64_t offset = 0;  // of the text in the file
  bool is_mended = false;
  Column<char> storage;
};

// Walks the outer levels of a JSON file of any size, in bounded memory, and cuts its long arrays
// into batches. It checks no more of the syntax than it needs to find its way.
//
// Once it meets a fault it mends each object, which is slower: it escapes quotes that the writer
// did not, and passes over objects that zeros have overwritten.
class Splitter {
 public:
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
  static constexpr size_t usual_batch_bytes = 200;  // so that small inputs have many cuts
#else
  static constexpr size_t usual_batch_bytes = 128 << 10;  // with its index, it stays in the cache
#endif
  static constexpr size_t most_value_bytes = 64 << 20;
  static constexpr int most_depth = 1000;

  explicit Splitter(const std::string& path, size_t batch_bytes = usual_batch_bytes);

  // The first character of the next value.
  char peek();

  // Each of these takes the next value. A visitor must take the value that it is called for.
  void for_each_member(const std::function<void(const std::string& key)>& visit);
  void for_each_element(const std::function<void()>& visit);
  std::string scalar();  // without its quotes; empty for an object or an array
  void skip();

  // For an array of objects: enter it, then take batches until there are none.
  void enter_array() { expect('['); }
  bool next_batch(Batch& batch);

  // Lets the next array be cut where its layout shows that an object ends, without reading the text
  // in between. The parser refuses a batch that was cut in the wrong place, which is then mended.
  // That is slow, so this suits an array that no other array of objects is likely to follow.
  void cut_by_layout() { cuts_by_layout_ = true; }

  // Goes back to a batch that the parser refused, in order to mend it and all that follow.
  void mend_from(uint64_t batch_offset);

  // These are the offsets of the first run of zeros, and of the first quote that was mended.
  [[nodiscard]] std::optional<uint64_t> first_zeros() const { return first_zeros_; }
  [[nodiscard]] std::optional<uint64_t> first_quote() const { return first_quote_; }

  // Throws Error if more than blanks is left.
  void expect_end();

  [[noreturn]] void fail(uint64_t offset, std::string_view problem) const;

 private:
  struct Scan;

  bool fill();
  bool skip_blanks();
  bool take(char mark);
  void expect(char mark);
  bool scan_block(Scan& scan);
  size_t length_by_brackets();
  [[nodiscard]] size_t length_by_layout() const;
  bool cut_batch(Batch& batch);
  void mend_batch(Batch& batch);
  bool mend_next_object(std::string& text);
  bool fill_twice_as_much();
  void skip_past_zeros();
  [[nodiscard]] std::string_view held() const { return {&buffer_[position_], end_ - position_}; }
  [[noreturn]] void cut_short() const;
  [[nodiscard]] uint64_t offset() const { return file_bytes_ - (end_ - position_); }

  TextFile file_;
  size_t batch_bytes_;
  uint64_t file_bytes_ = 0;  // read so far
  Column<char> buffer_;      // its first byte is spare, for a batch's bracket
  size_t position_ = 1;      // the text not yet taken is buffer_[position_, end_)
  size_t end_ = 1;
  bool is_mending_ = false;
  bool cuts_by_layout_ = false;
  std::string object_boundary_;  // such as "},\n  {", or empty if it is not known
  std::optional<uint64_t> first_zeros_;
  std::optional<uint64_t> first_quote_;
};

}  // namespace accelkit::json
