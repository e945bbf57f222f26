#pragma once

// A function that the Python hook calls through ctypes.
#define ACCELKIT_ENTRY extern "C" [[gnu::visibility("default")]]
