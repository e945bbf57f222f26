#include "readers/capture/listed_files.h"

#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "readers/capture/stored_file.h"

namespace accelkit::capture {
namespace {

namespace fs = std::filesystem;

// Names that start with a dot are the shadows that macOS and rsync leave.
bool is_record_file(const fs::path& path) {
  return path.extension() == record_file_suffix && path.filename().native()[0] != '.';
}

// The best source is another collector's file from the same process.
void complete_header(FileHeader& header, int32_t rank, const std::vector<ListedFile>& files) {
  header.rank = rank;
  for (const ListedFile& file : files) {
    if (!file.header || file.has_damaged_header) continue;
    const bool is_same_process = file.header->pid == header.pid;
    if (is_same_process || header.host[0] == '\0')
      std::ranges::copy(file.header->host, std::begin(header.host));
    if (is_same_process) header.process_start_ticks = file.header->process_start_ticks;
  }
}

}  // namespace

std::vector<ListedFile> list_files(const fs::path& rank_folder, int32_t rank) {
  std::vector<ListedFile> files;
  for (const fs::path& path : fs::directory_iterator(rank_folder)) {
    if (!is_record_file(path)) continue;
    if (const std::optional<StoredFile> file = open_unless_dropped(path))
      files.push_back({path, file->header(), file->has_damaged_header()});
  }
  std::ranges::sort(files, {}, [](const ListedFile& file) {
    return std::pair(file.header ? file.header->anchor.unix_time : 0, std::string_view(file.path));
  });
  for (ListedFile& file : files) {
    if (file.header && file.has_damaged_header) complete_header(*file.header, rank, files);
  }
  return files;
}

bool is_from(const ListedFile& file, std::string_view collector) {
  return file.header && text_in(file.header->collector) == collector;
}

bool is_supervisors(const ListedFile& file) {
  return is_from(file, supervisor_name) || is_from(file, monitor_name);
}

bool ran_rank_itself(const FileHeader& supervisor, int64_t rank, int32_t rank_count) {
  return rank_count == 0 || (supervisor.rank == rank && supervisor.rank_count >= rank_count);
}

std::vector<std::string> missing_files(const fs::path& rank_folder) {
  constexpr uint64_t most_bytes = 1 << 24;  // about half a million names
  if (!fs::is_regular_file(rank_folder / file_list_name)) return {};
  const InputFile list(rank_folder / file_list_name);
  std::vector<std::string> names = split(list.head(std::min(list.size(), most_bytes)), '\n');
  std::erase_if(names, [&](const std::string& name) {
    std::error_code ignored;
    return !holds_records(name) || name.starts_with('.') || printable(name) != name ||
           name.find('/') != name.npos || fs::exists(rank_folder / name, ignored);
  });
  // A later segment carries what is needed of an earlier one.
  FolderLanes folder = names.empty() ? FolderLanes() : list_lanes(rank_folder);
  std::erase_if(names, [&](const std::string& text) {
    const std::optional<FileName> name = FileName::parse(text);
    return name &&
           std::ranges::any_of(folder[name->record_file().text().data()], [&](const Lane& lane) {
             return lane[0].name.lane == name->lane && lane[0].name.number > name->number;
           });
  });
  return names;
}

bool size_counter_shows_missing_file(const fs::path& rank_folder, uint64_t further_threads) {
  if (!fs::is_regular_file(rank_folder / size_counter_name)) return false;
  uint64_t bytes = further_threads * static_cast<uint64_t>(getpagesize());
  for (const fs::path& path : fs::directory_iterator(rank_folder)) {
    if (is_record_file(path)) bytes += fs::file_size(path);
  }
  return fs::file_size(rank_folder / size_counter_name) > bytes / size_counter_unit;
}

}  // namespace accelkit::capture
