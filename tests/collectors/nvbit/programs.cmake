# Ubuntu's compilers turn printf into __printf_chk, and Debian's do not.
foreach(level 0 2)
  add_library(mem_trace_${level} MODULE ${CMAKE_CURRENT_LIST_DIR}/mem_trace_double.c)
  target_compile_options(mem_trace_${level} PRIVATE -O2 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=${level})
  set_target_properties(mem_trace_${level} PROPERTIES LIBRARY_OUTPUT_DIRECTORY programs)
endforeach()
