// The journal records every trial of a tuning as it ends. docs/journal-format.md has the format.
// Stored journals must open in every later release.
#pragma once

#include <chrono>

#include "base/file.h"
#include "tune/spec/placeholders.h"
#include "tune/trials/trial.h"

namespace accelkit::tune {

// The `final` of the trials that are run for a cover, which are no part of any search or final.
inline constexpr std::string_view cover_final = "cover";

struct Entry {
  Bindings cells;  // The case's row.
  Bindings parameters;
  // The name of the final that this run belongs to. It is empty for a trial of the search.
  std::string final;
  Trial trial;
};

std::string entry_line(const Entry& entry);
Entry parse_entry(const std::string& line);

enum class Resume {
  all,
  retrying,  // Failed trials are run again, unless their result was wrong.
  nothing,   // The earlier trials are moved aside.
};

class Journal {
 public:
  // Makes or opens the tuning's folder, and reads its journal. Cases are told apart by the columns
  // of these names. Throws Error if the folder is something else or is in use, or if the journal
  // cannot be read.
  Journal(const std::string& folder, std::vector<std::string> case_names, Resume resume);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool is_empty() const { return lines_.empty(); }
  [[nodiscard]] const Bindings& fingerprint() const { return fingerprint_; }

  // Writes the journal with this fingerprint. The file is not changed until the first call, which
  // must come before add().
  void save(const Bindings& fingerprint);

  // Returns the case's entries in order, without those of a cover.
  [[nodiscard]] const std::vector<Entry>& of_case(const Bindings& cells) {
    return entries_[key_of(cells)];
  }

  // Returns the same, followed by those of a cover.
  [[nodiscard]] std::vector<Entry> with_cover(const Bindings& cells);

  void add(Entry entry);

 private:
  [[nodiscard]] Bindings key_of(Bindings cells) const;
  void load(Resume resume);
  void remember(Entry entry);

  std::string path_;
  std::vector<std::string> case_names_;
  Descriptor lock_;
  Descriptor file_;
  Bindings fingerprint_;
  std::string lines_;  // The entries as they are stored.
  // A file that is current is not rewritten, which a full disk would have no room for.
  bool is_file_current_ = false;
  std::map<Bindings, std::vector<Entry>> entries_;
  std::map<Bindings, std::vector<Entry>> cover_entries_;
  std::chrono::steady_clock::time_point synced_ = std::chrono::steady_clock::now();
};

}  // namespace accelkit::tune
