# Compiled from its headers: each shared library adds to every rank's start.
target_include_directories(accelkit_base SYSTEM PUBLIC ${TOML_INCLUDE_DIR})
