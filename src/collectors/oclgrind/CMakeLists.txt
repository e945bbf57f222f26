find_path(OCLGRIND_INCLUDE_DIR oclgrind/Plugin.h)
find_library(OCLGRIND_LIBRARY oclgrind)
find_path(OPENCL_LAYER_INCLUDE_DIR CL/cl_layer.h)
if(OCLGRIND_LIBRARY)
  # Source lines come from Oclgrind's own LLVM objects, so only its version of LLVM will do.
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${OCLGRIND_LIBRARY} OUTPUT_VARIABLE needed)
  string(REGEX MATCH "libLLVM(-|\\.so\\.)([0-9]+)" ignored "${needed}")
  set(llvm_version ${CMAKE_MATCH_2})
  set(llvm_root /usr/lib/llvm-${llvm_version})
  find_path(OCLGRIND_LLVM_INCLUDE_DIR llvm/IR/Instruction.h HINTS ${llvm_root}/include)
  find_library(OCLGRIND_LLVM_LIBRARY LLVM-${llvm_version} HINTS ${llvm_root}/lib)
endif()

if(OCLGRIND_INCLUDE_DIR AND OCLGRIND_LLVM_INCLUDE_DIR AND OCLGRIND_LLVM_LIBRARY
   AND OPENCL_LAYER_INCLUDE_DIR)
  add_collector(oclgrind)
  target_include_directories(accelkit_oclgrind SYSTEM PRIVATE
    ${OCLGRIND_INCLUDE_DIR} ${OCLGRIND_LLVM_INCLUDE_DIR} ${OPENCL_LAYER_INCLUDE_DIR})
  target_compile_definitions(accelkit_oclgrind PRIVATE CL_TARGET_OPENCL_VERSION=300)
  target_link_libraries(accelkit_oclgrind PRIVATE ${OCLGRIND_LIBRARY} ${OCLGRIND_LLVM_LIBRARY})
else()
  message(NOTICE "Skipping the Oclgrind plugin: its headers, or those of its LLVM, were not found")
endif()
