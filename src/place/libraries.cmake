pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.4)
target_link_libraries(accelkit_place PRIVATE PkgConfig::hwloc)
