#include "place/preload.h"

#include <elf.h>
#include <fmt/format.h>
#include <sys/utsname.h>

#include <filesystem>

#include "base/environment.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/process.h"
#include "base/system_files.h"
#include "base/text.h"

namespace accelkit::place {
namespace {

namespace fs = std::filesystem;

void add_subfolders(const std::string& folder, std::string_view prefix, const std::string& below,
                    std::vector<std::string>& folders) {
  for (const std::string& name : names_in(folder)) {
    if (name.starts_with(prefix)) folders.push_back(fmt::format("{}/{}/{}", folder, name, below));
  }
}

void add_environment(const std::string& prefix, std::vector<std::string>& folders) {
  if (prefix.empty() || prefix == "/" || prefix == "/usr") return;
  folders.push_back(prefix + "/lib");
  for (const char* package : {"bigdl/nano/libs", "torch/lib"})
    add_subfolders(prefix + "/lib", "python", fmt::format("site-packages/{}", package), folders);
}

// Returns the ELF header's class, byte order, version and machine. A linker script, which has no
// such header, matches no program.
std::string elf_kind(const std::string& path) {
  const std::string head = InputFile(path).head(sizeof(Elf64_Ehdr));
  if (head.size() < sizeof(Elf64_Ehdr)) return "";
  return head.substr(0, EI_OSABI) +
         head.substr(offsetof(Elf64_Ehdr, e_machine), sizeof(Elf64_Half));
}

bool is_loadable(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return false;
  // Debian and conda-forge give LLVM's runtime Intel's name too.
  if (path.filename() == "libiomp5.so" &&
      fs::canonical(path).filename().native().starts_with("libomp"))
    return false;
  return elf_kind(path) == elf_kind(own_executable());
}

}  // namespace

std::vector<std::string> library_folders(const std::string& program) {
  std::vector<std::string> folders = split(variable("LD_LIBRARY_PATH").value_or(""), ':');
  std::erase(folders, "");
  if (const std::vector<std::string> files = find_programs(program); !files.empty()) {
    const fs::path bin = fs::absolute(files[0]).lexically_normal().parent_path();
    if (bin.filename() == "bin") add_environment(bin.parent_path(), folders);
  }
  for (const char* name : {"VIRTUAL_ENV", "CONDA_PREFIX"})
    add_environment(variable(name).value_or(""), folders);
  if (const auto home = variable("HOME")) add_environment(*home + "/.local", folders);
  utsname system{};
  uname(&system);
  folders.insert(folders.end(),
                 {"/usr/local/lib", "/usr/local/lib64",
                  fmt::format("/usr/lib/{}-linux-gnu", system.machine), "/usr/lib64", "/usr/lib"});
  add_subfolders("/usr/lib", "llvm", "lib", folders);
  return folders;
}

std::string find_library(std::span<const std::string_view> names,
                         const std::vector<std::string>& folders) {
  for (const std::string& folder : folders) {
    for (const std::string_view name : names) {
      const fs::path path = fs::absolute(fs::path(folder) / name);
      if (is_loadable(path)) return as_list_entry(path, "LD_PRELOAD", ": ");
    }
  }
  return "";
}

}  // namespace accelkit::place
