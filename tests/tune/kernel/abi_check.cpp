// Compiles only if tune/kernel/opencl_abi.h and cuda_abi.h agree with the vendors' headers.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <cuda.h>
#include <nvrtc.h>

#include <type_traits>

#include "tune/kernel/cuda_abi.h"
#include "tune/kernel/opencl_abi.h"

namespace {

// Our declarations have an int where the vendor's have an enumeration.
template <class Theirs>
struct Ours : std::type_identity<Theirs> {};

template <class Theirs>
  requires(std::is_enum_v<Theirs> && sizeof(Theirs) == sizeof(int))
struct Ours<Theirs> : std::type_identity<int> {};
template <class Theirs>
  requires std::is_function_v<Theirs>
struct Ours<Theirs*> : std::add_pointer<typename Ours<Theirs>::type> {};
template <class Theirs>
struct Ours<Theirs*> : std::type_identity<Theirs*> {};
template <class Result, class... Parameters>
struct Ours<Result(Parameters...)>
    : std::type_identity<typename Ours<Result>::type(typename Ours<Parameters>::type...)> {};

#define SAME_FUNCTION(name, Result, ...) \
  static_assert(std::is_same_v<Ours<decltype(&::name)>::type, Result (*)(__VA_ARGS__)>);
#define SAME_CONSTANT(name, theirs, value) static_assert((theirs) == (name));
#define SAME_STATUS(name, value) static_assert((name) == (value));

}  // namespace

namespace accelkit::opencl {
ACCELKIT_OPENCL_FUNCTIONS(SAME_FUNCTION)
ACCELKIT_OPENCL_CONSTANTS(SAME_CONSTANT)
ACCELKIT_OPENCL_STATUSES(SAME_STATUS)
static_assert(build_failure == CL_BUILD_PROGRAM_FAILURE);
}  // namespace accelkit::opencl

namespace accelkit::cuda_abi {
ACCELKIT_DRIVER_FUNCTIONS(SAME_FUNCTION)
ACCELKIT_NEWER_DRIVER_FUNCTIONS(SAME_FUNCTION)
ACCELKIT_NVRTC_FUNCTIONS(SAME_FUNCTION)
ACCELKIT_CUDA_CONSTANTS(SAME_CONSTANT)
}  // namespace accelkit::cuda_abi
