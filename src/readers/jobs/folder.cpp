#include "readers/jobs/folder.h"

#include <utility>

#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"
#include "base/units.h"
#include "capture/format.h"

namespace accelkit {
namespace {

namespace fs = std::filesystem;

constexpr int most_depth = 6;
constexpr size_t most_entries = 500'000;
constexpr std::array trace_endings{".json",      ".json.gz",  ".json.zst",
                                   ".xplane.pb", ".nsys-rep", "_results.db"};

// msprof's own working files, which are many.
bool is_raw_data(const fs::path& folder) {
  const std::string parent = folder.parent_path().filename();
  return (parent == "host" || parent.starts_with("device_")) &&
         (folder.filename() == "data" || folder.filename() == "sqlite");
}

// Lists the files and captures below a folder. It follows links, but visits each folder once.
class Search {
 public:
  explicit Search(const std::string& folder) : root_(folder), real_root_(fs::canonical(folder)) {
    visit(folder, 0);
    // Links come last, so that a folder which is also linked is known by its own name.
    while (!linked_folders_.empty()) {
      for (const auto& [link, depth] : std::exchange(linked_folders_, {})) visit(link, depth);
    }
    std::ranges::sort(files);
    std::ranges::sort(captures);
    std::ranges::sort(broken_links);
  }

  std::vector<std::string> files;
  std::vector<std::string> captures;
  std::vector<std::string> broken_links;

 private:
  void visit(const fs::path& folder, int depth) {
    const fs::path real = fs::canonical(folder);
    // A link to a folder above the user's would bring in all the runs beside it.
    const bool is_above = depth > 0 && std::ranges::mismatch(real, real_root_).in1 == real.end();
    if (is_above || !visited_.insert(real).second) return;
    std::error_code error;
    if (fs::exists(folder / capture::manifest_name, error)) return captures.push_back(folder);
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
      add(*entry, depth);
    }
    if (error) throw Error("{}: cannot list the folder: {}", folder.string(), error.message());
  }

  void add(const fs::directory_entry& entry, int depth) {
    if (++entries_ > most_entries) {
      throw Error("{}: the folder holds more than {} files; name the one that holds the traces",
                  root_, most_entries);
    }
    const fs::path& path = entry.path();
    if (path.filename().native().starts_with('.')) return;
    std::error_code ignored;
    const bool is_link = entry.is_symlink(ignored);
    if (entry.is_regular_file(ignored)) return files.push_back(path);
    if (is_link && !entry.exists(ignored)) return broken_links.push_back(path);
    if (!entry.is_directory(ignored) || depth >= most_depth || is_raw_data(path)) return;
    if (is_link) {
      linked_folders_.emplace(path, depth + 1);
    } else {
      visit(path, depth + 1);
    }
  }

  std::string root_;
  fs::path real_root_;
  size_t entries_ = 0;
  std::set<fs::path> visited_;
  std::map<fs::path, int> linked_folders_;  // with their depths
};

struct Finding {
  std::optional<VendorFile> file;
  bool has_own_reader = false;
  std::string problem;
};

Finding look_at(const std::string& path, SourceTest* has_own_reader) {
  try {
    const Source source = look_at_source(path);
    // A rank that was killed while it saved its trace leaves this.
    const auto has_ending = [&](const char* ending) { return path.ends_with(ending); };
    if (source.head.empty() && std::ranges::any_of(trace_endings, has_ending)) {
      return {.problem = path + ": the file is empty"};
    }
    if (has_own_reader(source)) return {.has_own_reader = true};
    return {recognize_vendor_file(source)};
  } catch (const Error& error) {
    return {.problem = error.what()};
  }
}

// A file beside its gzipped self, or exported twice.
void drop_copies(std::vector<VendorFile>& files) {
  std::set<std::tuple<const Form*, int64_t, int64_t, std::string>> seen;
  std::erase_if(files, [&](const VendorFile& file) {
    if (file.first_time == no_value) return false;
    return !seen.emplace(file.form, file.rank, file.first_time, file.home + file.table).second;
  });
}

// A lesser form that lies elsewhere may still be a conversion of a trace that is read.
void drop_lesser_forms(FolderContent& content) {
  std::map<std::string_view, int> best;
  for (const VendorFile& file : content.files) {
    best[file.form->profiler] = std::max(best[file.form->profiler], file.form->detail);
  }
  const auto is_lesser = [&](const VendorFile& file) {
    return file.form->detail < best[file.form->profiler];
  };
  std::set<std::string> homes;
  for (const VendorFile& file : content.files) {
    if (!is_lesser(file)) homes.insert(file.home);
  }
  std::vector<std::string> strays;
  for (const VendorFile& file : content.files) {
    if (is_lesser(file) && !homes.contains(file.home)) strays.push_back(file.path);
  }
  std::erase_if(content.files, is_lesser);
  if (strays.empty()) return;
  content.warnings.push_back(fmt::format(
      "Not read, since the folder also holds that profiler's traces in a fuller form: {}, such as "
      "{}. Name them to read them.",
      counted(std::ssize(strays), "file", "files"), strays[0]));
}

// Tools that merge the ranks' traces leave the result beside them.
void drop_merged_files(FolderContent& content) {
  std::set<const Form*> forms_of_parts;
  for (const VendorFile& file : content.files) {
    if (!has_merged_name(file.path)) forms_of_parts.insert(file.form);
  }
  std::erase_if(content.files, [&](const VendorFile& file) {
    if (!has_merged_name(file.path) || !forms_of_parts.contains(file.form)) return false;
    content.warnings.push_back(fmt::format(
        "Not read, since it seems to be merged from the folder's other traces: {}. Name it to read "
        "it.",
        file.path));
    return true;
  });
}

}  // namespace

bool has_merged_name(const std::string& path) {
  const std::string name = folded(fs::path(path).filename().native());
  return name.find("merged") != std::string::npos || name.find("combined") != std::string::npos;
}

FolderContent find_traces(const std::string& folder, SourceTest* has_own_reader) {
  const Search search(folder);
  std::vector<Finding> findings(search.files.size());
  parallel_for(findings.size(),
               [&](size_t i, size_t) { findings[i] = look_at(search.files[i], has_own_reader); });

  FolderContent content{.others = search.captures};
  for (size_t i = 0; i < findings.size(); ++i) {
    if (findings[i].file) content.files.push_back(*std::move(findings[i].file));
    if (findings[i].has_own_reader) content.others.push_back(search.files[i]);
    if (!findings[i].problem.empty()) content.problems.push_back(std::move(findings[i].problem));
  }
  for (const std::string& link : search.broken_links)
    content.warnings.push_back(fmt::format("Left out: {}: the link leads nowhere.", link));
  const auto is_generic = [](const VendorFile& file) { return file.form->profiler.empty(); };
  if (!content.others.empty() || !std::ranges::all_of(content.files, is_generic))
    std::erase_if(content.files, is_generic);
  drop_lesser_forms(content);
  drop_merged_files(content);
  drop_copies(content.files);
  return content;
}

}  // namespace accelkit
