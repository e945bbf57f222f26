# Compiled from its headers: each shared library adds to every rank's start.
target_include_directories(accelkit_base SYSTEM PUBLIC ${TOML_INCLUDE_DIR})
target_include_directories(accelkit_base SYSTEM PUBLIC ${CEREAL_INCLUDE_DIR})
target_link_options(accelkit_base INTERFACE LINKER:--build-id)
