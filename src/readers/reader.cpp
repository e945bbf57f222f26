#include "readers/reader.h"

#include <filesystem>

#include "base/error.h"
#include "base/file.h"
#include "readers/capture/reader.h"
#include "readers/nsight/export_reader.h"
#include "readers/nsight/report_reader.h"
#include "readers/sqlite/database.h"

namespace accelkit {
namespace {

constexpr std::array<Reader*, 3> readers{
    open_capture,
    open_nsight_export,
    open_nsight_report,
};

std::string_view why_unreadable(const Source& source) {
  if (source.is_folder) return "this folder is not a capture; name a capture's folder or a file";
  if (source.head.empty()) return "the file is empty; copy or export it again";
  if (source.head.find_first_not_of('\0') == std::string::npos) {
    return "the file starts with zeros, as an interrupted export does; export it again";
  }
  if (sqlite::file_magic.starts_with(source.head)) {
    return "the file is truncated; copy or export it again";
  }
  if (source.head.starts_with(sqlite::file_magic)) {
    return "this SQLite database is not an Nsight Systems export: it has no StringIds table";
  }
  if (source.head.starts_with("\x1f\x8b")) return "the file is compressed; gunzip it first";
  return "not a trace that accelkit reads: those are its own captures and Nsight Systems' .sqlite "
         "and .nsys-rep files";
}

}  // namespace

Job open_job(const std::string& path, const ExportOptions& options) {
  std::error_code ignored;
  Source source{path, std::filesystem::is_directory(path, ignored), {}};
  if (!source.is_folder) source.head = InputFile(path).head(64);
  for (Reader* reader : readers) {
    if (std::optional<Job> job = reader(source, options)) {
      job->source = path;
      return *std::move(job);
    }
  }
  throw Error("{}: {}", path, why_unreadable(source));
}

std::vector<Job> open_jobs(const std::vector<std::string>& paths, const ExportOptions& options) {
  std::vector<Job> jobs;
  for (const std::string& path : paths) jobs.push_back(open_job(path, options));
  return jobs;
}

}  // namespace accelkit
