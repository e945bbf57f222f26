#include "tune/journal/used_files.h"

#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "base/file.h"
#include "base/lists.h"
#include "base/text.h"

namespace accelkit::tune {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;
using Kind = UsedFile::Kind;

// These bound the time that the search for files takes.
constexpr size_t most_fillings = 10'000;
constexpr size_t most_files = 1000;
constexpr size_t most_folders = 32;
constexpr uint64_t most_scanned_bytes = 32 << 20;

// In a pattern, this character stands for any text. No path can contain it.
constexpr char wildcard = '\0';

bool has_ending(const fs::path& path, std::string_view endings) {
  const std::string ending = path.extension().native();
  return ending.size() > 1 && endings.find(ending + ' ') != std::string_view::npos;
}

// A compiled program reads files of these kinds as it runs. It names its other sources only for the
// debugger.
bool is_loaded_at_run_time(const fs::path& path) {
  return has_ending(path, ".cl .ptx .glsl .comp .wgsl .metal .so .cubin .fatbin .hsaco .co .spv ");
}

std::optional<Kind> kind_by_name(const fs::path& path) {
  if (has_ending(path, ".so .a .cubin .fatbin .hsaco .co .spv ")) return Kind::binary;
  if (has_ending(path, ".json .yaml .yml .toml .ini .cfg .conf ")) return Kind::settings;
  constexpr std::array build_files{"Makefile", "makefile", "GNUmakefile", "CMakeLists.txt"};
  const bool is_source =
      std::ranges::count(build_files, path.filename().native()) > 0 ||
      is_loaded_at_run_time(path) ||
      has_ending(
          path,
          ".c .cc .cpp .cxx .c++ .C .h .hh .hpp .hxx .inc .inl .tpp .cu .cuh .hip .cce .s .S "
          ".f .F .for .f90 .F90 .f95 .F95 .f03 .F03 .f08 .F08 .cuf .CUF .rs .go .ll .mlir "
          ".py .pyx .sh .bash .jl .R .js .lua .pl .rb .mojo .mk .cmake ");
  return is_source ? std::optional(Kind::source) : std::nullopt;
}

Kind kind_of(const fs::path& path) {
  return kind_by_name(path).value_or(access(path.c_str(), X_OK) == 0 ? Kind::binary : Kind::data);
}

bool is_readable_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && access(path.c_str(), R_OK) == 0;
}

bool is_within(const fs::path& path, const fs::path& folder) {
  return path.native().starts_with((folder / "").native());
}

// Splits a line of shell or of code into the runs of characters that a plain path may have.
Words pieces_of(std::string_view text) {
  Words pieces(1);
  for (const char c : text) {
    if (is_name_character(c) || std::string_view("./-+*%{}$").find(c) != std::string_view::npos) {
      pieces.back() += c;
    } else if (!pieces.back().empty()) {
      pieces.emplace_back();
    }
  }
  if (pieces.back().empty()) pieces.pop_back();
  return pieces;
}

std::vector<fs::path> glob_files(const fs::path& pattern) {
  if (pattern.native().find(wildcard) == std::string::npos)
    return is_readable_file(pattern) ? std::vector{pattern} : std::vector<fs::path>();
  // The pattern is escaped for glob(), because a file's name may contain brackets and stars.
  std::string escaped;
  for (const char c : pattern.native()) {
    if (c != wildcard && c != '/') escaped += '\\';
    escaped += c == wildcard ? '*' : c;
  }
  glob_t found{};
  glob(escaped.c_str(), 0, nullptr, &found);
  std::vector<fs::path> files(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  std::erase_if(files, [](const fs::path& file) { return !is_readable_file(file); });
  return files;
}

// Returns the values of a parameter or column. Any other placeholder gives a wildcard.
Words values_of(const Spec& spec, const std::string& name) {
  const auto parameter = std::ranges::find(spec.parameters, name, &Parameter::name);
  if (parameter != spec.parameters.end()) return parameter->words;
  const auto column = std::ranges::find(spec.cases.columns, name, &Cases::Column::name);
  if (column == spec.cases.columns.end()) return {{wildcard}};
  std::set<std::string> cells;
  for (const Words& row : spec.cases.rows) cells.insert(row[column - spec.cases.columns.begin()]);
  return {cells.begin(), cells.end()};
}

// A bare number or wildcard names a file only by chance.
bool may_name_a_file(const std::string& pattern) {
  return std::ranges::any_of(fs::path(pattern).filename().native(), [](char c) {
    return is_name_character(c) && isdigit(static_cast<unsigned char>(c)) == 0;
  });
}

// Returns the files that make or cmake would read if the piece is its name, or that Python would if
// it is a module.
Words implied_files(const std::string& piece, bool is_module) {
  if (piece == "make" || piece == "gmake") return {"GNUmakefile", "makefile", "Makefile"};
  if (piece == "cmake") return {"CMakeLists.txt"};
  if (!is_module || piece.find('/') != std::string::npos) return {};
  Words names;
  std::string path;
  for (const std::string& part : split(piece, '.')) {
    if (!is_name(part)) continue;
    path += part;
    append(names, {path + ".py", path + "/__init__.py"});
    path += '/';
  }
  if (!path.empty()) names.push_back(path + "__main__.py");
  return names;
}

class FileFinder {
 public:
  FileFinder(const Spec& spec, const std::string& skipped_folder)
      : spec_(spec),
        root_(fs::weakly_canonical(spec.folder)),
        skipped_(fs::weakly_canonical(skipped_folder)),
        folders_{root_},
        seen_{own_executable()} {
    for (const std::string& path : spec.own_files) seen_.insert(fs::weakly_canonical(path));
  }

  void add_whole_words(const Command& command) {
    for (const std::string& word : command) {
      if (may_name_a_file(word) && is_readable_file(root_ / word)) add(root_ / word, word, true);
    }
  }

  void add_command(const Command& command) {
    Words pieces;
    for (const std::string& word : command) {
      // A path with blanks is a whole word, or follows an option's equals sign.
      Words candidates = pieces_of(word);
      append(candidates, {word, word.substr(word.find('=') + 1)});
      std::set<std::string> done;
      for (const std::string& candidate : candidates) {
        if (done.insert(candidate).second) add_fillings(candidate, pieces);
      }
    }
    for (const std::string& piece : pieces) add_folder(root_, piece);
    add_pieces(pieces, root_, Context::command);
  }

  std::vector<UsedFile> finish() && {
    // The list grows as its files are scanned.
    for (size_t next = 0; next < files_.size() && files_.size() < most_files;) {
      if (const UsedFile& file = files_[next++]; file.is_code()) scan(root_ / file.name);
    }
    return std::move(files_);
  }

 private:
  enum class Context { command, source, import, binary };

  void add_fillings(const std::string& text, Words& pieces) const {
    for (std::string& filling : fillings_of(spec_, text)) {
      // A parameter's value may itself be an option that names a file.
      if (filling != text && filling.find(wildcard) == std::string::npos &&
          text == '{' + text.substr(1, text.size() - 2) + '}')
        append(pieces, pieces_of(filling));
      pieces.push_back(std::move(filling));
    }
  }

  void add(const fs::path& path, std::string name, bool is_whole_word = false) {
    const fs::path real = fs::weakly_canonical(path);
    if (files_.size() == most_files || is_within(real, skipped_) || is_within(real, "/proc") ||
        is_within(real, "/sys") || !seen_.insert(real).second)
      return;
    files_.push_back({std::move(name), kind_of(path), is_whole_word});
  }

  // If the piece names a folder, relative names are also looked for there from now on.
  void add_folder(const fs::path& base, const std::string& piece) {
    const std::string name =
        piece.starts_with("-I") || piece.starts_with("-L") ? piece.substr(2) : piece;
    if (folders_.size() == most_folders || name.find(wildcard) != std::string::npos ||
        (!may_name_a_file(name) && !name.ends_with('/') && name != "..") || name == "/")
      return;
    std::error_code ignored;
    const fs::path folder = (base / name).lexically_normal();
    if (std::ranges::count(folders_, folder) == 0 && fs::is_directory(folder, ignored))
      folders_.push_back(folder);
  }

  // Every file that a command names counts. Of the files that another file names, only code and
  // settings do.
  static bool is_wanted(const std::string& name, Context context) {
    const bool is_plain_word = name.find_first_of("./") == std::string::npos;
    if (is_plain_word && context != Context::command && !name.ends_with("akefile")) return false;
    if (context == Context::binary) return is_loaded_at_run_time(name);
    const bool has_stars = name.find_first_of("*%") != std::string::npos;
    return kind_by_name(name) ||
           (!has_stars && (context == Context::command || name.find('/') != std::string::npos));
  }

  void add_name(std::string name, const fs::path& beside, Context context) {
    if (!is_wanted(name, context) || !may_name_a_file(name)) return;
    std::ranges::replace_if(name, [](char c) { return c == '*' || c == '%'; }, wildcard);
    // In $(SOURCES)/kernel.cu and ${HERE}/run.sh, what follows the variable is a relative name.
    if (name.starts_with('$')) name.erase(0, name.find('/'));
    const bool is_direct = context == Context::command;
    std::vector<fs::path> patterns;
    if (is_direct || is_within(name, root_)) patterns.push_back(root_ / name);
    const fs::path relative = fs::path(name).relative_path();
    if (searched_beside_.insert(beside / relative).second) patterns.push_back(beside / relative);
    for (size_t& next = searched_folders_[name]; next < folders_.size(); ++next)
      patterns.push_back(folders_[next] / relative);
    for (const fs::path& pattern : patterns) {
      for (const fs::path& file : glob_files(pattern)) {
        if (is_direct || kind_of(file) != Kind::data)
          add(file, file.lexically_normal().lexically_proximate(root_));
      }
    }
  }

  void add_pieces(const Words& pieces, const fs::path& beside, Context context) {
    for (size_t i = 0; i < pieces.size(); ++i) {
      const std::string& before = pieces[i > 0 ? i - 1 : 0];
      if (pieces[i].starts_with("-I") || before == "cd" || before == "-C")
        add_folder(beside, pieces[i]);
    }
    for (size_t i = 0; i < pieces.size(); ++i) {
      add_name(pieces[i], beside, context);
      if (context == Context::binary) continue;
      const bool is_imported = context == Context::import ||
                               (i > 0 && (pieces[i - 1] == "-m" || pieces[i - 1] == "import" ||
                                          pieces[i - 1] == "from"));
      // "from package import module" imports package.module.
      Words modules{pieces[i]};
      if (context == Context::import && pieces[0] == "from" && i > 2)
        modules.push_back(pieces[1] + '.' + pieces[i]);
      for (const std::string& module : modules) {
        for (const std::string& name : implied_files(module, is_imported))
          add_name(name, beside, Context::source);
      }
    }
  }

  void scan(const fs::path& path) {
    const InputFile file(path);
    if (file.size() > most_scanned_bytes) return;
    const std::string text = file.head(file.size());
    const bool is_binary = text.find('\0') != std::string::npos;
    const bool is_python = path.extension() == ".py";
    // Python also imports from the folder of its script, which is in no package.
    if (is_python && !fs::exists(path.parent_path() / "__init__.py"))
      add_folder(path.parent_path(), "./");
    for (std::string_view rest = text; !rest.empty();) {
      const std::string_view line = rest.substr(0, rest.find(is_binary ? '\0' : '\n'));
      rest.remove_prefix(std::min(rest.size(), line.size() + 1));
      if (is_binary && line.find('.') == std::string_view::npos) continue;
      const Words pieces = pieces_of(line);
      const bool is_import =
          is_python && !pieces.empty() && (pieces[0] == "import" || pieces[0] == "from");
      add_pieces(pieces, path.parent_path(),
                 is_binary   ? Context::binary
                 : is_import ? Context::import
                             : Context::source);
    }
  }

  const Spec& spec_;
  fs::path root_;
  fs::path skipped_;
  std::vector<fs::path> folders_;
  // Code repeats the same names many times, and each is looked up only once in each place.
  // The map holds, for each name, how many of `folders_` have been searched.
  std::unordered_map<std::string, size_t> searched_folders_;
  std::unordered_set<std::string> searched_beside_;
  std::set<fs::path> seen_;
  std::vector<UsedFile> files_;
};

}  // namespace

std::vector<std::string> fillings_of(const Spec& spec, const std::string& text) {
  std::vector<Bindings> ways(1);
  for (const std::string& name : placeholders_in({text})) {
    if (name == "dir" || name == "case_dir" || name == "build_dir") return {};
    if (ways[0].contains(name)) continue;
    Words values = values_of(spec, name);
    if (values.size() * ways.size() > most_fillings) values = {{wildcard}};
    std::vector<Bindings> longer;
    for (const Bindings& way : ways) {
      for (const std::string& value : values) longer.emplace_back(way)[name] = value;
    }
    ways = std::move(longer);
  }
  Words fillings;
  for (const Bindings& way : ways) fillings.push_back(filled(text, way));
  return fillings;
}

std::vector<std::string> files_matching(const Spec& spec, const std::string& pattern) {
  Words names;
  for (const std::string& filling : fillings_of(spec, pattern)) {
    for (const fs::path& file : glob_files(fs::path(spec.folder) / filling))
      names.push_back(file.lexically_proximate(spec.folder));
  }
  return names;
}

std::vector<UsedFile> used_files(const Spec& spec, const std::string& skipped_folder) {
  const std::vector<Command> commands = spec.commands();
  FileFinder finder(spec, skipped_folder);
  for (const Command& command : commands) finder.add_whole_words(command);
  // Variables come first, since they may name the folders in which the commands find their code.
  for (const auto& [name, value] : spec.env) finder.add_command({value});
  for (const Command& command : commands) finder.add_command(command);
  return std::move(finder).finish();
}

std::vector<std::string> binaries_in_command(const Spec& spec, Bindings bindings) {
  for (const std::string& name : placeholders_in(spec.command)) bindings.emplace(name, "0");
  Words names;
  for (const std::string& word : filled(spec.command, bindings)) {
    append(names, pieces_of(word));
    names.push_back(word);
  }
  std::erase_if(names, [&](const std::string& name) {
    const fs::path path = fs::path(spec.folder) / name;
    return !is_readable_file(path) || kind_of(path) != Kind::binary;
  });
  return names;
}

}  // namespace accelkit::tune
