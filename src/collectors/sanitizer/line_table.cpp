#include "collectors/sanitizer/line_table.h"

#include "collectors/sanitizer/byte_reader.h"

namespace accelkit::sanitizer {
namespace {

enum class Opcode : uint8_t {
  extended = 0,
  copy = 1,
  advance_offset = 2,
  advance_line = 3,
  set_file = 4,
  advance_offset_by_constant = 8,
  advance_offset_by_word = 9,
};

enum class Extended : uint8_t { end_sequence = 1, set_address = 2, inlined_call = 0x90 };

bool is_intrinsics_header(std::string_view file) {
  return file.ends_with("_intrinsics.hpp") || file.ends_with("_atomic_functions.hpp");
}

// One compilation unit's program.
class LineProgram {
 public:
  LineProgram(const char* section, Array<LineRow>& rows) : section_(section), rows_(rows) {}

  void run(ByteReader unit) {
    const auto version = unit.read<uint16_t>();
    if (version < 2 || version > 3) return;
    read_header(ByteReader(unit.take(unit.read<uint32_t>())));
    state_ = {.first_row = rows_.size()};
    while (line_range_ > 0 && has_memory_ && !unit.at_end()) step(unit);
  }

 private:
  struct State {
    size_t first_row = 0;
    uint64_t start_field = 0;
    uint64_t offset = 0;
    uint64_t file = 1;
    uint64_t line = 1;
    uint64_t calling_row = 0;  // in this sequence, from 1
  };

  void read_header(ByteReader header) {
    instruction_bytes_ = header.read<uint8_t>();
    header.take(1);
    line_base_ = header.read<int8_t>();
    line_range_ = header.read<uint8_t>();
    first_special_ = header.read<uint8_t>();
    operand_counts_ = header.take(std::max<int>(first_special_, 1) - 1);
    while (!header.text().empty()) continue;  // folders, which may name the user
    for (std::string_view path = header.text(); !path.empty(); path = header.text()) {
      path.remove_prefix(path.rfind('/') + 1);
      has_memory_ &= files_.add(path);
      for (int field = 0; field < 3; ++field) header.number();
    }
  }

  void add_row() {
    const std::string_view file = state_.file - 1 < files_.size() ? files_[state_.file - 1] : "";
    LineRow row{state_.start_field, state_.offset, file, static_cast<uint32_t>(state_.line)};
    if (is_intrinsics_header(file) && state_.calling_row - 1 < rows_.size() - state_.first_row) {
      const LineRow& caller = rows_[state_.first_row + state_.calling_row - 1];
      row.file = caller.file;
      row.line = caller.line;
    }
    has_memory_ &= rows_.add(row);
  }

  void step_extended(ByteReader operation) {
    const auto opcode = operation.read<Extended>();
    if (opcode == Extended::set_address) {
      state_.start_field = operation.position() - section_;
      state_.offset = operation.read<uint64_t>();
    } else if (opcode == Extended::inlined_call) {
      state_.calling_row = operation.number();
    } else if (opcode == Extended::end_sequence) {
      state_.file = 0;
      add_row();
      state_ = {.first_row = rows_.size()};
    }
  }

  void advance(uint64_t instructions) { state_.offset += instructions * instruction_bytes_; }

  void step(ByteReader& program) {
    const auto code = program.read<uint8_t>();
    if (code >= first_special_) {
      advance((code - first_special_) / line_range_);
      state_.line += line_base_ + (code - first_special_) % line_range_;
      return add_row();
    }
    switch (static_cast<Opcode>(code)) {
      case Opcode::extended:
        return step_extended(ByteReader(program.take(program.number())));
      case Opcode::copy:
        return add_row();
      case Opcode::advance_offset:
        return advance(program.number());
      case Opcode::advance_line:
        state_.line += program.number(true);
        return;
      case Opcode::set_file:
        state_.file = program.number();
        return;
      case Opcode::advance_offset_by_constant:
        return advance((UINT8_MAX - first_special_) / line_range_);
      case Opcode::advance_offset_by_word:
        state_.offset += program.read<uint16_t>();
        return;
    }
    for (int left = ByteReader(operand_counts_, code - 1).read<uint8_t>(); left > 0; --left)
      program.number();
  }

  const char* section_;
  Array<LineRow>& rows_;
  bool has_memory_ = true;
  uint8_t instruction_bytes_ = 0;
  int8_t line_base_ = 0;
  uint8_t line_range_ = 0;
  uint8_t first_special_ = 0;
  std::string_view operand_counts_;
  Array<std::string_view> files_;
  State state_;
};

}  // namespace

void read_line_table(std::string_view section, Array<LineRow>& rows) {
  for (ByteReader units(section); !units.at_end();)
    LineProgram(section.data(), rows).run(ByteReader(units.take(units.read<uint32_t>())));
}

}  // namespace accelkit::sanitizer
