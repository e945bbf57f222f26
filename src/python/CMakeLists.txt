# The library behind `import accelkit`. It shows only its C API, so that its SQLite cannot meet
# Python's.
add_library(accelkit_python MODULE c_api.cpp session.cpp)
target_link_libraries(accelkit_python PRIVATE accelkit_cli)
target_link_options(accelkit_python PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:--as-needed LINKER:--no-undefined)
set_target_properties(accelkit_python PROPERTIES
  OUTPUT_NAME accelkit LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/accelkit/module
  INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS accelkit_python DESTINATION lib/accelkit/module)

# Debian's Python searches this folder below /usr. pip puts the package in its own place.
set(package lib/python3/dist-packages/accelkit)
# `tune` puts this copy on a program's path, where the folder above would bring other packages too.
set(own_copy lib/accelkit/trials/accelkit)
file(GLOB files CONFIGURE_DEPENDS accelkit/*.py accelkit/py.typed)
foreach(file ${files})
  get_filename_component(name ${file} NAME)
  configure_file(${file} ${PROJECT_BINARY_DIR}/${package}/${name} COPYONLY)
  configure_file(${file} ${PROJECT_BINARY_DIR}/${own_copy}/${name} COPYONLY)
endforeach()
install(FILES ${files} DESTINATION ${own_copy})
if(NOT SKBUILD)
  install(FILES ${files} DESTINATION ${package})
endif()
