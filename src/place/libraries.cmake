target_link_libraries(accelkit_place PRIVATE PkgConfig::hwloc)
