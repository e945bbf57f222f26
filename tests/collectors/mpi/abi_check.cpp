// Compiles, and exits with 0, only if our declarations agree with the mpi.h that it is built with.
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>

#include <type_traits>

#include "collectors/mpi/abi.h"

namespace accelkit::mpi {
namespace {

#ifdef OPEN_MPI
constexpr Abi abi = open_mpi_abi;
#else
constexpr Abi abi = mpich_abi;
static_assert(mpich_world == Handle{MPI_COMM_WORLD} && mpich_self == Handle{MPI_COMM_SELF});
static_assert(mpich_no_communicator == Handle{MPI_COMM_NULL} && mpich_byte == Handle{MPI_BYTE});
static_assert(mpich_no_request == Handle{MPI_REQUEST_NULL});
#endif

static_assert(abi.handle_bytes == sizeof(MPI_Comm) && abi.handle_bytes == sizeof(MPI_Datatype));
static_assert(abi.handle_bytes == sizeof(MPI_Request) && abi.handle_bytes == sizeof(MPI_Group));
static_assert(abi.no_process == MPI_PROC_NULL && abi.own_root == MPI_ROOT);
static_assert(abi.cartesian == MPI_CART && abi.graph == MPI_GRAPH);
static_assert(abi.status_source_offset == offsetof(MPI_Status, MPI_SOURCE));
static_assert(abi.status_tag_offset == offsetof(MPI_Status, MPI_TAG));
static_assert(sizeof(Status) >= sizeof(MPI_Status) && sizeof(MPI_Count) == 8);
static_assert(success == MPI_SUCCESS && undefined == MPI_UNDEFINED);

template <class... Parameters>
constexpr bool takes_words(size_t count, int (* /*function*/)(Parameters...)) {
  return sizeof...(Parameters) == count &&
         ((std::is_integral_v<Parameters> || std::is_pointer_v<Parameters>) && ...);
}

// Only an MPI 4 has them all.
#if MPI_VERSION >= 4
#define PLAIN(name, arity, kind, describer) static_assert(takes_words(arity, MPI_##name));
#define COUNTED(name, arity, kind, describer) PLAIN(name, arity, , ) PLAIN(name##_c, arity, , )
#include "collectors/mpi/functions.inc"
#endif

bool pointers_agree() {
  return abi.in_place == reinterpret_cast<intptr_t>(MPI_IN_PLACE) &&  // NOLINT(*-int-to-ptr)
         abi.ignored_status == reinterpret_cast<Word>(MPI_STATUS_IGNORE);
}

}  // namespace
}  // namespace accelkit::mpi

int main() {
  return accelkit::mpi::pointers_agree() ? 0 : 1;
}
