find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(simdjson REQUIRED)
find_package(ZLIB REQUIRED)
target_link_libraries(accelkit_tune PRIVATE Eigen3::Eigen simdjson::simdjson ZLIB::ZLIB)
