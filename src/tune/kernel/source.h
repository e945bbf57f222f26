// Makes the text that a compiler gets, from a kernel's file and a configuration.
#pragma once

#include <set>

#include "tune/kernel/configuration.h"

namespace accelkit::tune::kernel {

// A kernel's file, and what it and the files that it includes have to say.
class SourceFile {
 public:
  // Paths start at `folder`. Includes are looked for beside the file that names them, and in the
  // folders of the -I options. Throws Error if a file cannot be read.
  SourceFile(const std::string& folder, const std::string& name,
             const std::vector<std::string>& options);

  // Returns whether a macro of that name could change what is compiled.
  [[nodiscard]] bool may_use(const std::string& name) const;

  [[nodiscard]] const std::string& text() const { return text_; }
  // Returns the names of the file and of the includes that were found.
  [[nodiscard]] const std::vector<std::string>& files() const { return files_; }
  [[nodiscard]] const std::string& checksum() const { return checksum_; }

 private:
  void scan(const std::string& name, const std::string& text);
  void add_include(const std::string& includer, std::string_view operand);

  std::string folder_;
  std::vector<std::string> include_folders_;
  std::string text_;
  std::vector<std::string> files_;
  std::string checksum_;
  std::set<std::string, std::less<>> names_;
  // Names cannot all be seen if the code pastes tokens, or includes a file that was not found.
  bool has_hidden_names_ = false;
};

// Everything that a build depends on, but the device.
struct Source {
  std::string path;
  std::string name;  // This is the kernel function's.
  std::string text;  // It starts with the definitions.
  std::vector<std::string> options;
  std::string identity;  // Two sources with the same identity give the same build.
};

// Reads each file once, so that a worker's trials all see the same text.
class Sources {
 public:
  explicit Sources(const Spec& spec) : spec_(spec) {}

  // Throws Error.
  const SourceFile& file_of(const KernelFunction& function, const Configuration& configuration);
  Source source_of(const KernelFunction& function, const Configuration& configuration);

 private:
  const Spec& spec_;
  std::map<std::vector<std::string>, SourceFile> files_;
};

// Returns every file that the function may have, for any values of its placeholders.
std::vector<SourceFile> possible_files(const Spec& spec, const KernelFunction& function);

// Returns the names of all files that the spec's kernels are compiled from, if it has a [kernel].
std::vector<std::string> source_files(const Spec& spec);

}  // namespace accelkit::tune::kernel
