#include "readers/capture/reader.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <filesystem>

#include "base/error.h"
#include "base/units.h"
#include "readers/capture/decoder.h"
#include "readers/capture/device_clock.h"

namespace accelkit {
namespace capture {
namespace {

namespace fs = std::filesystem;

struct ListedFile {
  std::string path;
  std::optional<FileHeader> header;
};

std::optional<uint32_t> number_after(std::string_view prefix, std::string_view text) {
  uint32_t number = 0;
  if (!text.starts_with(prefix)) return std::nullopt;
  const auto [stop, error] = std::from_chars(text.begin() + prefix.size(), text.end(), number);
  if (error != std::errc{} || (stop != text.end() && *stop != '\n')) return std::nullopt;
  return number;
}

void check_manifest(const std::string& path) {
  const std::optional<uint32_t> version = number_after(manifest_start, InputFile(path).head(64));
  if (!version) throw Error("{}: this is not the file that `accelkit profile` wrote", path);
  if (*version > format_version) {
    throw Error("{}: written in format {} by a later accelkit; upgrade to read it", path, *version);
  }
}

// In the order in which they were made.
std::vector<ListedFile> list_files(const fs::path& rank_folder) {
  std::vector<ListedFile> files;
  for (const fs::path& path : fs::directory_iterator(rank_folder)) {
    // Names that start with a dot are the shadows that macOS and rsync leave.
    if (path.extension() != record_file_suffix || path.filename().native()[0] == '.') continue;
    files.push_back({path, StoredFile(path).header()});
  }
  std::ranges::sort(files, {}, [](const ListedFile& file) {
    return std::pair(file.header ? file.header->anchor.unix_time : 0, std::string_view(file.path));
  });
  return files;
}

std::string describe_stop(const FileHeader& header) {
  switch (header.stop_reason) {
    case StopReason::size_limit:
      return "the capture reached its size limit (raise it with --max-size)";
    case StopReason::disk_full:
      return "the disk was full (choose another with -o)";
    case StopReason::file_size_limit:
      return "a file reached the limit that `ulimit -f` sets";
    default:
      return fmt::format("of an error: {}", strerror(header.stop_errno));
  }
}

void report_losses(const std::vector<ListedFile>& files, RankBuilder& rank) {
  const auto warn = [&](std::string text) { rank.trace.warnings.push_back(std::move(text)); };
  const auto records = [](uint64_t count) {
    return counted(static_cast<int64_t>(count), "record was", "records were");
  };
  uint64_t lost = 0;
  bool is_partial = false;
  int64_t headless = 0;
  std::optional<std::pair<int64_t, std::string>> first_stop;
  for (const auto& [path, header] : files) {
    headless += header ? 0 : 1;
    if (!header) continue;
    lost += header->lost_records;
    if (header->stop_reason == StopReason::none) continue;
    if (header->stop_reason != StopReason::size_limit &&
        header->stop_reason != StopReason::disk_full) {
      // The rank's other processes went on recording.
      warn(fmt::format("Recording of {} (pid {}) stopped because {}. It ran on, and {} lost.",
                       text_in(header->program), header->pid, describe_stop(*header),
                       records(header->lost_records)));
      lost -= header->lost_records;
      is_partial = true;
      continue;
    }
    const int64_t time = add_wrapping(header->stop_time, rank.clock_offset(*header));
    if (!first_stop || time < first_stop->first) first_stop = {time, describe_stop(*header)};
  }

  std::optional<Interval>& recording = rank.trace.recording;
  if (first_stop) {
    warn(fmt::format("Recording stopped after {}, because {}. The program ran on, and {} lost.",
                     readable_time(static_cast<double>(first_stop->first)), first_stop->second,
                     records(lost)));
  } else if (lost > 0) {
    warn(
        fmt::format("{} lost, because a signal handler interrupted the collector.", records(lost)));
  } else if (const int64_t untimed = rank.commands_queued - rank.commands_timed;
             untimed > 0 && !is_partial) {
    warn(fmt::format("{} no device times: failed, or still queued when the process ended.",
                     counted(untimed, "kernel or transfer has", "kernels or transfers have")));
  }
  if (headless > 0) {
    warn(fmt::format("{} nothing: the process could not write a file, or was killed as it started.",
                     counted(headless, "collector recorded", "collectors recorded")));
  }
  if (rank.unfinished_batches > 0) {
    warn(
        fmt::format("The last 50 ms of {} may be missing. This file system is written in batches, "
                    "and a process that is killed or calls _exit or exec leaves its last one "
                    "unwritten; a local disk loses nothing.",
                    counted(rank.unfinished_batches, "record file", "record files")));
  }
  if (!recording) {
    warn("The capture has no end: the job is still running, or was killed along with accelkit.");
  } else if (first_stop) {
    // What came after was not observed, and must not pass for idle time.
    rank.trace.is_partial = true;
    recording->end = std::max(recording->start, std::min(recording->end, first_stop->first));
  }
}

Trace read_rank(const fs::path& folder, int64_t number, int64_t job_start, const Needs& needs) {
  const std::vector<ListedFile> files = list_files(folder);
  RankBuilder rank(needs, job_start);
  rank.trace.rank = number;
  for (const auto& [path, header] : files) {
    if (header) decode_file(StoredFile(path), *header, rank);
  }
  report_losses(files, rank);
  return std::move(rank).finish();
}

Job open_ranks(const fs::path& folder) {
  std::map<uint32_t, fs::path> ranks;
  int64_t job_start = std::numeric_limits<int64_t>::max();
  for (const fs::path& path : fs::directory_iterator(folder)) {
    const std::optional<uint32_t> rank = number_after(rank_prefix, path.filename().native());
    if (!rank) continue;
    ranks[*rank] = path;
    for (const ListedFile& file : list_files(path)) {
      if (file.header) job_start = std::min(job_start, file.header->anchor.unix_time);
    }
  }
  if (ranks.empty()) {
    throw Error("{}: the capture has no {}N folder; copy it again, whole", folder.string(),
                rank_prefix);
  }
  Job job;
  for (const auto& [rank, path] : ranks) {
    job.ranks.emplace_back(std::bind_front(read_rank, path, rank, job_start));
  }
  return job;
}

}  // namespace
}  // namespace capture

std::optional<Job> open_capture(const Source& source, const ExportOptions& /*options*/) {
  namespace fs = std::filesystem;
  const fs::path path = source.path;
  if (source.is_folder && fs::exists(path / capture::manifest_name)) {
    capture::check_manifest(path / capture::manifest_name);
    return capture::open_ranks(path);
  }
  const fs::path parent = fs::canonical(path).parent_path();
  const bool is_rank_or_manifest = fs::canonical(path).filename().native().starts_with(
      source.is_folder ? capture::rank_prefix : capture::manifest_name);
  const fs::path whole = is_rank_or_manifest ? parent : parent.parent_path();
  if ((is_rank_or_manifest || path.extension() == capture::record_file_suffix) &&
      fs::exists(whole / capture::manifest_name)) {
    throw Error("{}: this is only part of a capture; name its folder, {}", source.path,
                whole.string());
  }
  return std::nullopt;
}

}  // namespace accelkit
