set(here ${CMAKE_CURRENT_LIST_DIR})
add_library(warp STATIC ${here}/warp.cpp)
set_target_properties(warp PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(unit_tests PRIVATE warp)

set(headers_13.0 ${PROJECT_SOURCE_DIR}/build/deps/sanitizer-13/nvidia/cu13/include)
set(headers_13.4 ${PROJECT_SOURCE_DIR}/build/deps/sanitizer-13.4/nvidia/cu13/compute-sanitizer/include)
if(NOT TARGET accelkit_sanitizer OR NOT EXISTS ${headers_13.0} OR NOT EXISTS ${headers_13.4})
  message(NOTICE "Skipping the double of the Sanitizer API: run `scripts/get-cuda-headers test`")
  return()
endif()
get_target_property(toolkit accelkit_sanitizer CUDA_TOOLKIT)
set(folder ${CMAKE_CURRENT_BINARY_DIR}/programs/sanitizer)
file(MAKE_DIRECTORY ${folder})
file(CREATE_LINK ${toolkit} ${folder}/toolkit SYMBOLIC)

# Some structs differ between these releases.
foreach(release 13.0 13.4)
  set(double sanitizer_${release}_double)
  add_library(${double} SHARED ${here}/calls_double.cpp ${here}/device_double.cpp ${here}/library_double.cpp)
  target_include_directories(${double} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(${double} SYSTEM PRIVATE ${headers_${release}} ${toolkit}/include)
  target_compile_options(${double} PRIVATE -O0)
  target_link_libraries(${double} PRIVATE warp ${CMAKE_DL_LIBS})
  set_target_properties(${double} PROPERTIES
    OUTPUT_NAME sanitizer-public LIBRARY_OUTPUT_DIRECTORY ${folder}/${release})
endforeach()

function(add_cubin name source)
  add_custom_command(OUTPUT ${folder}/${name}.cubin DEPENDS ${source}
    COMMAND ${toolkit}/bin/nvcc --cubin -ccbin ${CMAKE_CXX_COMPILER} -allow-unsupported-compiler ${ARGN}
      -o ${folder}/${name}.cubin ${source})
  add_custom_target(${name}_cubin ALL DEPENDS ${folder}/${name}.cubin)
endfunction()
foreach(architecture sm_75 sm_80 sm_90 sm_120)
  add_cubin(${architecture} ${here}/instructions.cu -arch=${architecture} -lineinfo)
endforeach()
add_cubin(no_lines ${here}/instructions.cu -arch=sm_90)
add_cubin(debug ${here}/instructions.cu -arch=sm_90 -G)
add_cubin(memory_answers ${PROJECT_SOURCE_DIR}/gpu-check/memory_answers.cu -arch=sm_90 -lineinfo)

set(sources ${PROJECT_SOURCE_DIR}/src/collectors/sanitizer)
target_sources(unit_tests PRIVATE ${here}/cubin_damage.cpp ${sources}/cubin.cpp ${sources}/line_table.cpp)
set_source_files_properties(${here}/cubin_damage.cpp PROPERTIES
  COMPILE_DEFINITIONS ACCELKIT_CUBIN="${folder}/sm_90.cubin")
add_dependencies(unit_tests sm_90_cubin)
