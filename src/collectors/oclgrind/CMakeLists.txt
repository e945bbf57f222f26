# conda-forge has no Oclgrind, so its compiler takes the system's too.
find_path(OCLGRIND_INCLUDE_DIR oclgrind/Plugin.h PATHS /usr/include)
find_library(OCLGRIND_LIBRARY oclgrind PATHS /usr/lib/${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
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
  # Only Oclgrind's folder: beside it stand the headers of the system's C library.
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/include)
  file(CREATE_LINK ${OCLGRIND_INCLUDE_DIR}/oclgrind ${CMAKE_CURRENT_BINARY_DIR}/include/oclgrind SYMBOLIC)
  target_include_directories(accelkit_oclgrind SYSTEM PRIVATE
    ${CMAKE_CURRENT_BINARY_DIR}/include ${OCLGRIND_LLVM_INCLUDE_DIR} ${OPENCL_LAYER_INCLUDE_DIR})
  target_compile_definitions(accelkit_oclgrind PRIVATE CL_TARGET_OPENCL_VERSION=300)
  target_compile_options(accelkit_oclgrind PRIVATE -Wno-cpp)  # GCC 15 warns of a header that LLVM 14 includes
  target_link_libraries(accelkit_oclgrind PRIVATE ${OCLGRIND_LIBRARY} ${OCLGRIND_LLVM_LIBRARY})
  if(conda_prefix)  # whose C++ runtime is newer than the one that Oclgrind has loaded
    target_link_options(accelkit_oclgrind PRIVATE -static-libstdc++ -static-libgcc)
  endif()
else()
  message(NOTICE "Skipping the Oclgrind plugin: its headers, or those of its LLVM, were not found")
endif()
