find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(unit_tests support/main.cpp support/fixtures.cpp ${unit_sources})
target_include_directories(unit_tests PRIVATE support)
# Only this file knows the checkout's path, so that ccache can reuse the others in another clone.
set_source_files_properties(support/fixtures.cpp PROPERTIES
  COMPILE_DEFINITIONS ACCELKIT_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_link_libraries(unit_tests PRIVATE accelkit_cli GTest::gmock rapidcheck)
# The code under test is optimised; the tests need only compile quickly.
target_compile_options(unit_tests PRIVATE -O0)
target_precompile_headers(unit_tests PRIVATE <gmock/gmock.h> <rapidcheck.h>)

# Programs for the tests and benchmarks to profile.
function(add_program source)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} programs/${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY programs)
endfunction()

add_program(known.c OpenCL::OpenCL)
add_program(launches.c OpenCL::OpenCL)

add_library(gpu_like_layer MODULE programs/gpu_like_layer.c)
set_target_properties(gpu_like_layer PROPERTIES LIBRARY_OUTPUT_DIRECTORY programs)

find_library(CLBLAST_LIBRARY clblast REQUIRED)
add_program(gemm.c OpenCL::OpenCL ${CLBLAST_LIBRARY})

find_path(NVTX_INCLUDE_DIR nvtx3/nvToolsExtPayload.h
  PATHS $ENV{CUDA_HOME} /usr/local/cuda ${PROJECT_SOURCE_DIR}/build/deps/nvidia/cu13
  PATH_SUFFIXES include)
if(NVTX_INCLUDE_DIR)
  # Only NVTX's folder: a toolkit's include folder may also hold older OpenCL headers.
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/include)
  file(CREATE_LINK ${NVTX_INCLUDE_DIR}/nvtx3 ${CMAKE_CURRENT_BINARY_DIR}/include/nvtx3 SYMBOLIC)
  add_library(nvtx INTERFACE)
  target_include_directories(nvtx SYSTEM INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/include)
  target_link_libraries(nvtx INTERFACE ${CMAKE_DL_LIBS} pthread)
  add_program(ranges.c nvtx)
  add_program(steps.c nvtx OpenCL::OpenCL)
  add_library(nvtx_abi_check OBJECT collectors/nvtx_abi_check.cpp)
  target_link_libraries(nvtx_abi_check PRIVATE nvtx accelkit_capture)
else()
  message(NOTICE "Skipping the NVTX test programs: nvtx3/nvToolsExtPayload.h was not found")
endif()

# What the tests of one folder need built.
file(GLOB_RECURSE program_lists CONFIGURE_DEPENDS programs.cmake)
foreach(list ${program_lists})
  include(${list})
endforeach()
