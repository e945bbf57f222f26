# Compiled from its headers: each shared library adds to every rank's start.
find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED)
target_include_directories(accelkit_base SYSTEM PUBLIC ${TOML_INCLUDE_DIR})
