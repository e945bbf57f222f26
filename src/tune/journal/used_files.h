// Finds the files that a spec's commands use, from their words and from the text of those files.
#pragma once

#include "tune/spec/spec.h"

namespace accelkit::tune {

struct UsedFile {
  enum class Kind {
    source,  // Scripts, headers and makefiles are sources too.
    binary,  // A program or a library.
    settings,
    data,
  };

  std::string name;  // The path is absolute, or starts at the spec's folder.
  Kind kind;
  bool is_whole_word = false;  // Whether the name is a whole word of a command.

  [[nodiscard]] bool is_code() const { return kind == Kind::source || kind == Kind::binary; }
};

// Returns every way to fill the text's placeholders, or none if it is a path in the tuning's own
// folders. A zero byte stands for a value that is not known, or for one of too many.
std::vector<std::string> fillings_of(const Spec& spec, const std::string& text);

// Returns the files that a path may mean for any values of its placeholders, as paths from the
// spec's folder.
std::vector<std::string> files_matching(const Spec& spec, const std::string& pattern);

// Returns the files that the commands and variables name, and the code that those include, import
// or name in turn. Some may be files that the commands write. None is within `skipped_folder`.
std::vector<UsedFile> used_files(const Spec& spec, const std::string& skipped_folder);

// Returns the programs and libraries that one configuration's command names.
std::vector<std::string> binaries_in_command(const Spec& spec, Bindings bindings);

}  // namespace accelkit::tune
