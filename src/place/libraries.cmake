pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.4)
target_link_libraries(accelkit_place PRIVATE PkgConfig::hwloc)

# As headers only: each shared library adds to every rank's start.
find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED)
target_include_directories(accelkit_place SYSTEM PRIVATE ${TOML_INCLUDE_DIR})
