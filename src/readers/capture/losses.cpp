#include "readers/capture/losses.h"

#include <cstring>

#include "base/error.h"
#include "base/units.h"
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

}  // namespace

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
  for (const auto& [cause, count] : rank.vendor_losses)
    warn(fmt::format("{} lost: {}.", records(count), cause));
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
  if (rank.unflushed_processes > 0) {
    warn(fmt::format("The last moments of CUDA work may be missing from {} not exit normally.",
                     counted(rank.unflushed_processes, "process that did", "processes that did")));
  }
  rank.trace.has_losses = lost > 0 || is_partial || headless > 0 || !rank.vendor_losses.empty() ||
                          rank.commands_queued > rank.commands_timed;
  if (!recording) {
    warn("The capture has no end: the job is still running, or was killed along with accelkit.");
  } else if (first_stop) {
    // What came after was not observed, and must not pass for idle time.
    rank.trace.is_partial = true;
    recording->end = std::max(recording->start, std::min(recording->end, first_stop->first));
  }
}

}  // namespace accelkit::capture
