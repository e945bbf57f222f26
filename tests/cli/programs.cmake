add_library(slow_work MODULE ${CMAKE_CURRENT_LIST_DIR}/slow_work.c)
target_link_libraries(slow_work PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(slow_work PROPERTIES LIBRARY_OUTPUT_DIRECTORY programs)
target_compile_definitions(slow_work PRIVATE _GNU_SOURCE)
