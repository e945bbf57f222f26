// Where CPython keeps what a stack needs, in bytes from the start of each struct. The numbers are
// for 64-bit builds with the GIL. tests/collectors/cpython compares them with each release's
// headers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace accelkit::cpython {

inline constexpr uint16_t absent = UINT16_MAX;

struct Layout {
  int minor_version;
  struct {
    uint16_t thread_id;
    uint16_t frame;            // or the _PyCFrame that points to it
    uint16_t frame_in_cframe;  // absent if there is no _PyCFrame
  } thread;
  struct {
    uint16_t previous;
    uint16_t code;
    uint16_t instruction;  // a pointer, but in 3.10 a 32-bit index
    uint16_t owner;
    uint16_t locals;
  } frame;
  struct {
    uint16_t file;
    uint16_t name;
    uint16_t line_table;
    uint16_t first_line;
    uint16_t argument_count;
    uint16_t first_traceable;
    uint16_t instructions;  // absent if they are an object of their own
  } code;
  struct {
    uint16_t ascii_characters;
    uint16_t other_characters;
  } string;
};

// clang-format off
inline constexpr std::array<Layout, 5> layouts{{
    {10, {176, 24, absent}, {24, 32, 96, absent, 352}, {104, 112, 120, 40, 16, absent, absent}, {48, 72}},
    {11, {152, 56, 8},      {48, 32, 56, 69, 72},      {112, 120, 136, 72, 56, 168, 184},       {48, 72}},
    {12, {136, 56, 0},      {8, 0, 56, 70, 72},        {112, 120, 136, 68, 52, 176, 192},       {40, 56}},
    {13, {152, 72, absent}, {8, 0, 56, 70, 72},        {112, 120, 136, 68, 52, 184, 200},       {40, 56}},
    {14, {152, 72, absent}, {8, 0, 56, 74, 80},        {112, 120, 136, 68, 52, 192, 208},       {40, 56}},
}};
// clang-format on

// These are the same in all those releases.
inline constexpr size_t object_type = 8;
inline constexpr size_t object_size = 16;
inline constexpr size_t bytes_contents = 32;
inline constexpr size_t string_state = 32;
inline constexpr size_t type_name = 24;
inline constexpr size_t type_deallocator = 48;
inline constexpr size_t function_method = 16;
inline constexpr size_t next_thread = 8;
inline constexpr size_t instruction_bytes = 2;
inline constexpr size_t frame_generator = 88;  // in 3.10, whose frames have no owner
inline constexpr size_t frame_state = 108;     // in 3.10
inline constexpr int8_t state_executing = 0;
inline constexpr uint8_t owned_by_generator = 1;
inline constexpr uint8_t first_owner_without_code = 3;  // the interpreter, or the C stack
inline constexpr uintptr_t reference_tag_bits = 3;      // from 3.14, in frames' pointers to objects

// The running interpreter's, once it has attached.
inline constinit Layout layout{};

}  // namespace accelkit::cpython
