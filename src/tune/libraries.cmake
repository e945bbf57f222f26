target_link_libraries(accelkit_tune PRIVATE Eigen3::Eigen simdjson::simdjson ZLIB::ZLIB)

# Once precompiled, fmt's pragmas leave __OPTIMIZE__ defined in a debug build, which breaks Eigen's.
set_source_files_properties(tune/search/gaussian_process.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

# NVRTC is found in the same places as CUPTI.
target_sources(accelkit_tune PRIVATE collectors/cuda/library_search.cpp)
