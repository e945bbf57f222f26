if(NOT OpenCL_FOUND)
  return()
endif()

add_executable(heat heat.c)
target_link_libraries(heat PRIVATE OpenCL::OpenCL)

# The tuning examples are built in folders of their own, beside copies of their specs.
add_subdirectory(matmul)
add_subdirectory(xger)
