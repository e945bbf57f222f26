// Every trial of a tuning, written as it ends. docs/tune.md has the format. Stored journals must
// open in every later release.
#pragma once

#include <chrono>

#include "base/file.h"
#include "tune/placeholders.h"
#include "tune/trial.h"

namespace accelkit::tune {

struct Entry {
  Bindings cells;  // of the case
  Bindings parameters;
  std::string final;  // which final this run belongs to; empty in the search
  Trial trial;
};

std::string entry_line(const Entry& entry);
Entry parse_entry(const std::string& line);

enum class Resume {
  all,
  retrying,  // failed trials are run again, unless their result was wrong
  nothing,   // the old folder is moved aside
};

class Journal {
 public:
  // Makes or opens the tuning's folder. Throws Error if it is something else, is in use, or was
  // written with another fingerprint.
  Journal(const std::string& folder, const Bindings& fingerprint, Resume resume);

  // In order.
  [[nodiscard]] const std::vector<Entry>& of_case(const Bindings& cells) { return entries_[cells]; }

  void add(Entry entry);

 private:
  std::string load(const Bindings& fingerprint, Resume resume);

  std::string path_;
  Descriptor lock_;
  Descriptor file_;
  std::map<Bindings, std::vector<Entry>> entries_;
  std::chrono::steady_clock::time_point synced_ = std::chrono::steady_clock::now();
};

}  // namespace accelkit::tune
