target_link_libraries(accelkit_readers PRIVATE simdjson::simdjson ZLIB::ZLIB ${ZSTD_LIBRARY})
target_include_directories(accelkit_readers SYSTEM PRIVATE ${ZSTD_INCLUDE_DIR})
