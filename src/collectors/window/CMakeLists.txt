add_guest_library(window SHARED)
