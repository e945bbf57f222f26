find_package(simdjson REQUIRED)
find_package(ZLIB REQUIRED)
find_library(CSV_LIBRARY NAMES libcsv.a csv REQUIRED)
target_link_libraries(accelkit_readers PRIVATE simdjson::simdjson ZLIB::ZLIB ${CSV_LIBRARY})
