#include "readers/reader.h"

#include "base/error.h"
#include "base/units.h"
#include "readers/capture/reader.h"
#include "readers/nsight/export_reader.h"
#include "readers/nsight/ranks.h"
#include "readers/nsight/report_reader.h"
#include "readers/refusal.h"
#include "readers/vendor/folder.h"
#include "readers/vendor/runs.h"

namespace accelkit {
namespace {

// Formats in which one path holds a whole job. Those that have a file for each process are listed
// in vendor/file.cpp.
constexpr std::array<Reader*, 3> readers{
    open_capture,
    open_nsight_export,
    open_nsight_report,
};

// What one of the user's paths led to.
struct Argument {
  Source source;
  std::vector<Job> jobs;
  std::vector<std::string> warnings;
};

std::optional<Job> open_whole_job(const Source& source, const ExportOptions& options) {
  for (Reader* reader : readers) {
    if (std::optional<Job> job = reader(source, options)) {
      job->source = source.path;
      return job;
    }
  }
  return std::nullopt;
}

FolderContent vendor_files_of(const Source& source) {
  FolderContent content;
  if (source.is_folder) {
    content = find_vendor_files(source.path);
  } else if (std::optional<VendorFile> file = recognize_vendor_file(source)) {
    content.files.push_back(*std::move(file));
  }
  if (content.files.empty()) throw Error("{}: {}", source.path, why_unreadable(source));
  return content;
}

// The user's own path if the run is all that it holds, else the run's first file.
std::string source_of(const std::vector<Recording>& run, const Source& source, bool is_alone) {
  const bool has_one_argument = run.front().argument == run.back().argument;
  if (is_alone && has_one_argument) return source.path;
  if (run.size() == 1) return run[0].path();
  return fmt::format("{} and {}", is_alone ? source.path : run[0].path(),
                     counted(std::ssize(run) - 1, "more rank", "more ranks"));
}

}  // namespace

Job open_job(const std::string& path, const ExportOptions& options) {
  std::vector<Job> jobs = open_jobs({path}, options);
  if (jobs.size() > 1) {
    throw Error("{}: the folder holds {} runs, such as {} and {}; name the files of one", path,
                jobs.size(), jobs[0].source, jobs[1].source);
  }
  return std::move(jobs[0]);
}

std::vector<Job> open_jobs(const std::vector<std::string>& paths, const ExportOptions& options) {
  std::vector<Argument> arguments;
  RecordingList list;
  for (const std::string& path : paths) {
    Argument& argument = arguments.emplace_back(Argument{look_at_source(path)});
    if (std::optional<Job> job = open_whole_job(argument.source, options)) {
      argument.jobs.push_back(*std::move(job));
    } else {
      FolderContent content = vendor_files_of(argument.source);
      for (VendorFile& file : content.files) list.add(std::move(file), arguments.size() - 1);
      argument.warnings = std::move(content.warnings);
    }
    argument.source = {path};  // a thousand samples are not worth keeping
  }

  std::vector<std::vector<Recording>> runs = sort_into_runs(std::move(list.recordings));
  std::vector<size_t> runs_of_argument(arguments.size());
  for (const auto& run : runs) ++runs_of_argument[run[0].argument];
  for (const auto& run : runs) {
    Argument& argument = arguments[run[0].argument];
    Job& job = argument.jobs.emplace_back(make_job(run));
    job.source = source_of(run, argument.source, runs_of_argument[run[0].argument] == 1);
    for (const Recording& recording : run) {
      std::ranges::move(std::exchange(arguments[recording.argument].warnings, {}),
                        std::back_inserter(job.warnings));
    }
  }

  std::vector<Job> jobs;
  for (Argument& argument : arguments) std::ranges::move(argument.jobs, std::back_inserter(jobs));
  nsight::join_parts(jobs);
  return jobs;
}

}  // namespace accelkit
