#pragma once

#include "readers/jobs/vendor_file.h"

namespace accelkit {

struct FolderContent {
  std::vector<VendorFile> files = {};      // in order of path
  std::vector<std::string> others = {};    // captures, and files that have a reader of their own
  std::vector<std::string> problems = {};  // an error message for each trace that cannot be read
  std::vector<std::string> warnings = {};
};

// Whether a file's name says that a tool made it from the traces of several processes.
bool has_merged_name(const std::string& path);

using SourceTest = bool(const Source&);

// Finds the traces in a folder and below it. Of a vendor file's copies one is kept, and of its
// several forms the one with the most detail.
FolderContent find_traces(const std::string& folder, SourceTest* has_own_reader);

}  // namespace accelkit
