cmake_minimum_required(VERSION 3.22)
project(accelkit VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Places, profiles, explains and tunes GPU and NPU jobs")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(ACCELKIT_TESTS "Build the tests" OFF)
option(ACCELKIT_WERROR "Treat warnings as errors" OFF)
option(ACCELKIT_SANITIZE "Build with ASan and UBSan" OFF)
option(ACCELKIT_FUZZ "Build the libFuzzer targets, which need Clang" OFF)

# Aggregates are often given only their first members.
add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)  # GCC bug 105329: false alarms inside std::string
endif()
if(ACCELKIT_WERROR)
  add_compile_options(-Werror)
endif()
if(ACCELKIT_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()
if(ACCELKIT_FUZZ)
  # Clang raises false alarms of deprecation inside libstdc++ 12.
  add_compile_options(-fsanitize=fuzzer-no-link -Wno-deprecated-declarations)
  add_compile_definitions(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
endif()

# The binary finds ../lib/accelkit from where it stands, so the layout below a prefix is fixed.
# Packages hold this component. The other, `local`, is what suits only the machine that built it.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME shipped)

include(src/compiler_cache.cmake)
include(src/dependencies.cmake)
find_package(OpenCL)

add_subdirectory(src)
add_subdirectory(examples)
include(packaging/install.cmake)
if(ACCELKIT_TESTS)
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
if(ACCELKIT_TESTS OR ACCELKIT_FUZZ)
  add_subdirectory(fuzz)
endif()
