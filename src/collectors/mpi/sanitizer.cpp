// A program built with AddressSanitizer refuses to start after any preloaded library. `profile`
// says otherwise in ASAN_OPTIONS, but a wrapper script may replace that.

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): ASan looks it up
extern "C" [[gnu::visibility("default")]] const char* __asan_default_options() {
  return "verify_asan_link_order=0";
}
