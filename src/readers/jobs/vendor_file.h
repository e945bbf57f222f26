#pragma once

#include <functional>
#include <optional>
#include <string>

#include "readers/events/vendor_builder.h"
#include "readers/source.h"

namespace accelkit {

// One of the forms in which a profiler saves its trace.
struct Form {
  std::string_view profiler;  // empty if it may be any tool
  int detail = 0;             // of several forms of one trace, the one with the most is read
  bool has_unix_time = true;
};

// A file that holds all or part of one process's trace, as far as a quick look tells.
struct VendorFile {
  std::string path;
  const Form* form = nullptr;
  std::function<void(VendorBuilder&)> read;
  std::string home;       // files with the same home are forms or pieces of one trace
  bool is_piece = false;  // it is read together with the others of its form and home
  int64_t rank = no_value;
  int64_t rank_count = no_value;
  int64_t first_time = no_value;  // of its first event, which copies of the file share
  std::string table = {};         // tells apart pieces that hold different kinds of event
};

// Returns nothing if the file is not of its format, and throws Error if it is but cannot be read.
using Recognizer = std::optional<VendorFile>(const Source&);

// Tries every format.
Recognizer recognize_vendor_file;

}  // namespace accelkit
