# -O2 does not vectorise the loops that pack and unpack columns.
set_source_files_properties(model/packed_column.cpp PROPERTIES
  COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)
