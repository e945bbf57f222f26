find_library(CLBLAST_LIBRARY clblast)
if(NOT CLBLAST_LIBRARY)
  message(NOTICE "Skipping the Xger example: CLBlast was not found")
  return()
endif()

add_executable(xger xger.c)
target_link_libraries(xger PRIVATE ${CLBLAST_LIBRARY} OpenCL::OpenCL)
configure_file(xger.toml . COPYONLY)
