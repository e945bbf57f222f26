# What is installed besides the binary, the collectors and the drop-ins.

# The binary prints these from its tables of options.
function(add_help_file option path)
  set(file ${PROJECT_BINARY_DIR}/${path})
  get_filename_component(folder ${path} DIRECTORY)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  add_custom_command(OUTPUT ${file} DEPENDS accelkit VERBATIM
    COMMAND accelkit help --${option} > ${file}.part
    COMMAND ${CMAKE_COMMAND} -E rename ${file}.part ${file})
  add_custom_target(help_${option} ALL DEPENDS ${file})
  install(FILES ${file} DESTINATION ${folder})
endfunction()
add_help_file(man share/man/man1/accelkit.1)
add_help_file(bash share/bash-completion/completions/accelkit)
add_help_file(zsh share/zsh/site-functions/_accelkit)

install(FILES README.md CHANGELOG.md DESTINATION share/doc/accelkit)
install(DIRECTORY docs DESTINATION share/doc/accelkit)
install(DIRECTORY examples DESTINATION share/accelkit USE_SOURCE_PERMISSIONS
  PATTERN __pycache__ EXCLUDE PATTERN *.accelkit EXCLUDE PATTERN *.tune EXCLUDE)

# The dynamic-tiling drop-in runs these two. The second is bound to this machine's MPI.
function(add_tiling_program name component)
  if(TARGET ${name})
    set_target_properties(${name} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ${name} DESTINATION lib/accelkit/matmul COMPONENT ${component})
  endif()
endfunction()
add_tiling_program(matmul_data shipped)
add_tiling_program(matmul local)
