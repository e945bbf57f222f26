find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_builder.hpp REQUIRED)
target_include_directories(accelkit_render SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
target_link_libraries(accelkit_render PRIVATE SQLite::SQLite3)
