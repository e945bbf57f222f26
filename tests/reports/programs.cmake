add_executable(lockstep ${CMAKE_CURRENT_LIST_DIR}/lockstep.c)
target_link_libraries(lockstep PRIVATE with_openmpi)
add_library(slow_clock MODULE ${CMAKE_CURRENT_LIST_DIR}/slow_clock.c)
set_target_properties(lockstep slow_clock PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY programs LIBRARY_OUTPUT_DIRECTORY programs)
target_compile_definitions(slow_clock PRIVATE _GNU_SOURCE)
