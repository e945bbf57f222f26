# Compiled from its headers: each shared library adds to every rank's start.
target_include_directories(accelkit_base SYSTEM PUBLIC ${TOML_INCLUDE_DIR})
target_include_directories(accelkit_base SYSTEM PUBLIC ${CEREAL_INCLUDE_DIR})
target_link_libraries(accelkit_base PRIVATE ${PCRE2_LIBRARY})
target_include_directories(accelkit_base SYSTEM PRIVATE ${PCRE2_INCLUDE_DIR})
target_link_options(accelkit_base INTERFACE LINKER:--build-id)
