#include "readers/capture/losses.h"

#include <cstring>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "model/coverage_warning.h"
#include "readers/capture/damage_tracker.h"
#include "readers/capture/device_clock.h"

namespace accelkit::capture {
namespace {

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

std::string records(uint64_t count) {
  return counted(static_cast<int64_t>(count), "record was", "records were");
}

void warn_of_loss(TraceInfo& trace, std::string text) {
  trace.warnings.push_back(std::move(text));
  trace.has_losses = true;
}

void report_headers(const std::vector<ListedFile>& files, TraceInfo& trace) {
  int64_t never_written = 0;
  for (const ListedFile& file : files) {
    if (!file.has_damaged_header) {
      never_written += file.header ? 0 : 1;
    } else if (!file.header) {
      warn_of_loss(trace,
                   fmt::format("{} is truncated or damaged, and none of it could be read. If "
                               "this is a copy, copy the capture again.",
                               name_in_capture(file.path)));
    } else {
      warn_of_loss(trace, fmt::format("The header of {} is damaged, so it is not known whether its "
                                      "recording stopped early. Its records are kept.",
                                      name_in_capture(file.path)));
    }
  }
  if (never_written == 0) return;
  warn_of_loss(
      trace,
      fmt::format("{} nothing: the process could not write a file, or was killed as it started.",
                  counted(never_written, "collector recorded", "collectors recorded")));
}

void report_missing_files(const std::filesystem::path& rank_folder,
                          const std::vector<ListedFile>& files, RankBuilder& rank) {
  constexpr size_t most_named = 3;
  std::vector<std::string> names = missing_files(rank_folder);
  if (const size_t count = names.size(); count > most_named) {
    names.resize(most_named);
    names.push_back(fmt::format("and {} more", count - most_named));
  }
  // The size counter also runs ahead of the files when recording stops, or the job is killed.
  const bool trusts_counter = !rank.trace.has_losses && rank.trace.recording &&
                              std::ranges::all_of(files, [](const ListedFile& file) {
                                return file.header && file.header->version == 1;
                              });
  if (trusts_counter && size_counter_shows_missing_file(rank_folder, rank.further_threads))
    names.emplace_back("a record file");
  if (names.empty()) return;
  warn_of_loss(rank.trace, fmt::format("Missing from {}: {}. Copy the capture again, whole.",
                                       rank_folder.filename().native(), join(names, ", ")));
}

void report_stops(const std::vector<ListedFile>& files, RankBuilder& rank) {
  const auto warn = [&](std::string text) { warn_of_loss(rank.trace, std::move(text)); };
  uint64_t lost = 0;
  std::optional<std::pair<int64_t, std::string>> first_stop;
  for (const ListedFile& file : files) {
    const std::optional<FileHeader>& header = file.header;
    if (!header || is_from(file, monitor_name)) continue;  // It holds none of the program's work.
    lost += header->lost_records;
    if (header->stop_reason == StopReason::none) continue;
    if (header->stop_reason != StopReason::size_limit &&
        header->stop_reason != StopReason::disk_full) {
      // The rank's other processes went on recording.
      warn(fmt::format("Recording of {} (pid {}) stopped because {}. It ran on, and {} lost.",
                       text_in(header->program), header->pid, describe_stop(*header),
                       records(header->lost_records)));
      lost -= header->lost_records;
      continue;
    }
    const int64_t time = add_wrapping(header->stop_time, rank.clock_offset(*header));
    if (!first_stop || time < first_stop->first) first_stop = {time, describe_stop(*header)};
  }

  if (first_stop) {
    warn(fmt::format("Recording stopped after {}, because {}. The program ran on, and {} lost.",
                     readable_time(static_cast<double>(first_stop->first)), first_stop->second,
                     records(lost)));
    rank.trace.is_partial = true;
    // What came after was not observed, and must not pass for idle time.
    if (std::optional<Interval>& recording = rank.trace.recording)
      recording->end = std::max(recording->start, std::min(recording->end, first_stop->first));
  } else if (lost > 0) {
    warn(
        fmt::format("{} lost, because a signal handler interrupted the collector.", records(lost)));
  }
}

// A launcher's status says that some rank failed, and not how each of them ended.
std::string describe_failure(ExitStatus status, const std::vector<ListedFile>& files,
                             int64_t rank) {
  int32_t rank_count = 0;
  for (const ListedFile& file : files) {
    if (file.header && !is_supervisors(file))
      rank_count = std::max(rank_count, file.header->rank_count);
  }
  const bool is_launchers = std::ranges::any_of(files, [&](const ListedFile& file) {
    return is_from(file, supervisor_name) && !ran_rank_itself(*file.header, rank, rank_count);
  });
  return fmt::format("{}{}.", is_launchers ? launcher_warning_start : "The program ",
                     status.describe());
}

}  // namespace

void report_losses(const std::filesystem::path& rank_folder, const std::vector<ListedFile>& files,
                   RankBuilder& rank) {
  TraceInfo& trace = rank.trace;
  const auto warn = [&](std::string text) { warn_of_loss(trace, std::move(text)); };
  report_stops(files, rank);
  // Damage and a stop leave commands without times too, and have been reported.
  const bool knows_why = trace.has_losses;
  if (const int64_t untimed = rank.commands_queued - rank.commands_timed;
      untimed > 0 && !knows_why) {
    warn(fmt::format("{} no device times: failed, or still queued when the process ended.",
                     counted(untimed, "kernel or transfer has", "kernels or transfers have")));
  }
  for (const auto& [cause, count] : rank.vendor_losses)
    warn(fmt::format("{} lost: {}.", records(count), cause));
  report_headers(files, trace);
  if (rank.unfinished_batches > 0) {
    // This is no known loss: workers that end through _exit after a quiet moment are common.
    trace.warnings.push_back(
        fmt::format("The last 50 ms of {} may be missing. This file system is written in batches, "
                    "and a process that is killed or calls _exit or exec leaves its last one "
                    "unwritten; a local disk loses nothing.",
                    counted(rank.unfinished_batches, "record file", "record files")));
  }
  if (rank.unflushed_processes > 0) {
    warn(fmt::format("The last moments of CUDA work may be missing from {} not exit normally.",
                     counted(rank.unflushed_processes, "process that did", "processes that did")));
  }
  if (rank.failure) warn(describe_failure(*rank.failure, files, trace.rank));
  report_missing_files(rank_folder, files, rank);
  if (!trace.recording) {
    trace.warnings.emplace_back(no_end_warning);
    trace.is_partial = true;
  }
}

}  // namespace accelkit::capture
