#pragma once

#include "model/job.h"
#include "readers/jobs/vendor_file.h"

namespace accelkit {

// What one profiler recorded in one run: a file, the pieces that belong together, or a capture.
struct Recording {
  std::vector<VendorFile> files;
  size_t argument = 0;  // which of the user's paths led to it
  int64_t rank = no_value;
  int64_t rank_count = no_value;
  int64_t time = no_value;  // near its start, but perhaps without the base of the file's clock

  // A format that does not go through a VendorBuilder has opened its file as a job.
  std::optional<Job> job = {};
  bool is_whole_job = false;  // it joins no other recording
  bool may_hold_several_ranks = false;
  std::map<int64_t, int64_t> ranks_by_pid = {};  // as far as the file says

  // These are set by inspect().
  bool is_inspected = false;
  bool has_work = true;  // device work or communication
  std::optional<Interval> extent = {};
  std::pair<std::string, int64_t> process{"", no_value};  // host and pid

  bool has_rank_from_path = false;

  [[nodiscard]] const Form& form() const { return *files[0].form; }
  [[nodiscard]] const std::string& path() const { return files[0].path; }

  [[nodiscard]] VendorBuilder read(const Needs& needs) const;

  // Reads the files through, once, to learn what their start did not tell.
  void inspect();

  // Files that name no rank may have one in their path: "rank-3.json", "rank_3/out_results.db".
  void take_rank_from_path();

  // Returns Unix time, or no_value if the recording has another clock or is not inspected.
  [[nodiscard]] int64_t unix_start() const;
};

// Adds a file, as a piece of a recording in the list or as a new one.
class RecordingList {
 public:
  void add(VendorFile file, size_t argument);

  std::vector<Recording> recordings;

 private:
  std::map<std::pair<const Form*, std::string>, size_t> by_home_;
};

// Puts the recordings of one job in the order of their ranks.
void sort_by_rank(std::vector<Recording>& recordings);

// Makes a rank of each recording, in the order given. Time 0 is the start of the first.
Job make_job(std::vector<Recording> ranks);

}  // namespace accelkit
