if(OpenCL_FOUND)
  add_executable(heat heat.c)
  target_link_libraries(heat PRIVATE OpenCL::OpenCL)
endif()
