# A project of its own, since it needs Clang and only the readers. fuzz/run builds it.
cmake_minimum_required(VERSION 3.22)
project(accelkit_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
add_compile_options(-O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
add_compile_options(-Wno-deprecated-declarations)  # false alarms inside libstdc++ 12
add_compile_definitions(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION _GLIBCXX_ASSERTIONS NDEBUG)
add_link_options(-fsanitize=fuzzer,address,undefined)

set(src ${CMAKE_CURRENT_SOURCE_DIR}/../src)
include(${src}/dependencies.cmake)

set(patterns
  base/* trace/* readers/source readers/sqlite/database readers/ascend/* readers/chrome/*
  readers/csv/* readers/json/* readers/rocm/* readers/text/* readers/vendor/*)
list(TRANSFORM patterns REPLACE ".+" "${src}/\\0.cpp")
file(GLOB sources CONFIGURE_DEPENDS ${patterns})

add_library(accelkit_readers STATIC ${sources} check_file.cpp)
target_include_directories(accelkit_readers PUBLIC ${src})
target_link_libraries(accelkit_readers PUBLIC fmt::fmt PkgConfig::utf8proc SQLite3::SQLite3)
include(${src}/readers/libraries.cmake)

foreach(target csv json)
  add_executable(${target} ${target}.cpp)
  target_link_libraries(${target} PRIVATE accelkit_readers)
endforeach()
