# fuzz/run builds these with Clang. The tests' build only compiles them, so that they cannot break
# unseen.
set(collectors ${PROJECT_SOURCE_DIR}/src/collectors)
set(nvbit_sources ${collectors}/nvbit/lines.cpp)
set(cubin_sources ${collectors}/sanitizer/cubin.cpp ${collectors}/sanitizer/line_table.cpp)

file(GLOB targets CONFIGURE_DEPENDS targets/*.cpp)
add_library(fuzz_harness OBJECT harness.cpp)
target_include_directories(fuzz_harness PUBLIC .)
target_link_libraries(fuzz_harness PUBLIC accelkit_tune)

if(NOT ACCELKIT_FUZZ)
  target_sources(fuzz_harness PRIVATE ${targets})
  target_compile_options(fuzz_harness PRIVATE -O0)
  return()
endif()

foreach(source ${targets})
  get_filename_component(name ${source} NAME_WE)
  add_executable(fuzz_${name} ${source} ${${name}_sources})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_harness)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
