// What differs between the two families of MPI libraries. Tests check it against their headers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace accelkit::mpi {

// Every argument of the functions that we intercept is an integer or a pointer, and takes one
// register or stack slot. So words pass a call on unchanged, whatever the ABI.
using Word = uintptr_t;
static_assert(sizeof(Word) == 8);

// A pointer in Open MPI, and a zero-extended int in MPICH.
enum class Handle : Word {};

struct Abi {
  size_t handle_bytes;
  intptr_t in_place;
  Word ignored_status;
  int no_process;
  int own_root;  // MPI_ROOT
  int cartesian;
  int graph;
  size_t status_source_offset;
  size_t status_tag_offset;
};

inline constexpr Abi open_mpi_abi{8, 1, 0, -2, -4, 1, 2, 0, 4};
inline constexpr Abi mpich_abi{4, -1, 1, -1, -3, 2, 1, 8, 12};

// Open MPI's are the addresses of symbols.
inline constexpr Handle mpich_world{0x44000000};
inline constexpr Handle mpich_self{0x44000001};
inline constexpr Handle mpich_no_communicator{0x04000000};
inline constexpr Handle mpich_no_request{0x2c000000};
inline constexpr Handle mpich_byte{0x4c00010d};

inline constexpr int success = 0;
inline constexpr int undefined = -32766;

// Room for either's MPI_Status.
struct Status {
  alignas(8) char bytes[32];
};

}  // namespace accelkit::mpi
