// Which files a spec's commands use, as far as their words and the text of those files tell.
#pragma once

#include "tune/spec/spec.h"

namespace accelkit::tune {

struct UsedFile {
  enum class Kind {
    source,  // also a script, a header or a makefile
    binary,  // a program or a library
    settings,
    data,
  };

  std::string name;  // a path from the spec's folder, or an absolute one
  Kind kind;
  bool is_whole_word = false;  // of a command

  [[nodiscard]] bool is_code() const { return kind == Kind::source || kind == Kind::binary; }
};

// The files that a path may mean, whatever its placeholders stand for, as paths from the spec's
// folder.
std::vector<std::string> files_matching(const Spec& spec, const std::string& pattern);

// The files that the commands and variables name, and the code that those include, import or name
// in turn. Some may be files that the commands write. None is within `skipped_folder`.
std::vector<UsedFile> used_files(const Spec& spec, const std::string& skipped_folder);

// The programs and libraries that one configuration's command names.
std::vector<std::string> binaries_in_command(const Spec& spec, Bindings bindings);

}  // namespace accelkit::tune
