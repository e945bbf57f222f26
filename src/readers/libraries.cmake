target_link_libraries(accelkit_readers PRIVATE simdjson::simdjson ZLIB::ZLIB)
