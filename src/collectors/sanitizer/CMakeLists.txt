# What pip, conda or scripts/get-cuda-headers installed, or a toolkit. It must be of CUDA 12.8 or
# later: the first to know sm_120.
set(roots ${packaged_cuda} ${PROJECT_SOURCE_DIR}/build/deps/nvcc-13/nvidia/cu13
  $ENV{CUDA_HOME} $ENV{CUDA_PATH} /usr/local/cuda)
foreach(root ${roots})
  # conda has only the headers and libraries below targets/.
  string(REGEX REPLACE "/targets/[^/]+$" "" top ${root})
  if(NOT toolkit AND EXISTS ${top}/bin/nvcc AND EXISTS ${root}/include/cuda.h)
    file(STRINGS ${root}/include/cuda.h is_recent REGEX "^#define CUDA_VERSION (120[89]|13)")
    if(is_recent)
      set(toolkit ${top})
      set(cuda_headers ${root}/include)
    endif()
  endif()
endforeach()
set(roots ${packaged_cuda} ${PROJECT_SOURCE_DIR}/build/deps/sanitizer-13/nvidia/cu13
  ${toolkit}/compute-sanitizer)
find_path(sanitizer_headers sanitizer_patching.h PATHS ${roots} PATH_SUFFIXES include NO_DEFAULT_PATH NO_CACHE)
find_library(sanitizer_library sanitizer-public PATHS ${roots} PATH_SUFFIXES lib NO_DEFAULT_PATH NO_CACHE)
if(NOT toolkit OR NOT sanitizer_headers OR NOT sanitizer_library)
  message(NOTICE "Skipping the CUDA memory collector: nvcc 12.8 or later, or the Sanitizer API, was not found")
  return()
endif()

# One for each architecture, as NVIDIA's samples have it; and PTX for those to come.
set(architectures 75 80 86 89 90 100 120)
list(TRANSFORM architectures REPLACE .+ "-gencode=arch=compute_\\0,code=sm_\\0" OUTPUT_VARIABLE targets)
set(image ${CMAKE_CURRENT_BINARY_DIR}/patches.fatbin)
add_custom_command(OUTPUT ${image}
  # 3189: an enumerator is called `module`.
  COMMAND ${toolkit}/bin/nvcc --fatbin --compile-as-tools-patch -std=c++20 -diag-suppress=3189
    ${targets} -gencode=arch=compute_120,code=compute_120 $<$<BOOL:${ACCELKIT_WERROR}>:-Werror=all-warnings>
    -ccbin ${CMAKE_CXX_COMPILER} -allow-unsupported-compiler
    -I${PROJECT_SOURCE_DIR}/src -I${sanitizer_headers} -o ${image} ${CMAKE_CURRENT_SOURCE_DIR}/patches.cu
  DEPENDS patches.cu counting.h entry_table.h tally.h ../../capture/access_format.h
  COMMAND_EXPAND_LISTS VERBATIM)

add_collector(sanitizer)
target_sources(accelkit_sanitizer PRIVATE ../cuda/devices.cpp ../cuda/library_search.cpp)
target_include_directories(accelkit_sanitizer SYSTEM PRIVATE ${sanitizer_headers} ${cuda_headers})
set_source_files_properties(modules.cpp PROPERTIES
  OBJECT_DEPENDS ${image} COMPILE_DEFINITIONS ACCELKIT_PATCH_IMAGE="${image}")
set_target_properties(accelkit_sanitizer PROPERTIES CUDA_TOOLKIT ${toolkit})  # for the tests

# For machines that have none of their own. NVIDIA's licence does not let a package pass it on.
set(copy ${PROJECT_BINARY_DIR}/lib/accelkit/nvidia/libsanitizer-public.so)
configure_file(${sanitizer_library} ${copy} COPYONLY)
install(FILES ${copy} DESTINATION lib/accelkit/nvidia COMPONENT local)
