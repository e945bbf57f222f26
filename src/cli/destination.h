#pragma once

#include <functional>
#include <string>

#include "base/page.h"
#include "cli/options.h"
#include "render/format.h"
#include "render/output.h"

namespace accelkit {

// Where a report goes.
struct Destination {
  enum class Kind { console, file, command };

  Kind kind = Kind::console;
  std::string name = {};    // the file's path, or the command's words
  bool may_replace = true;  // a file of that name, even one that appears while ours is written

  bool operator==(const Destination&) const = default;

  // Whether writing would replace a file.
  [[nodiscard]] bool exists() const;

  // Runs `write` on its output. A file appears whole or not at all.
  void write(const std::function<void(Output&)>& write) const;
};

void write_document(const Document& document, const Destination& destination, const Format& format);

void write_page(const Page& page, const std::string& subject, const Destination& destination);

// A path as a page's title, which may be mailed: without its folders.
std::string subject_of(const std::string& path);

// -f, for a command that prints one thing.
Option format_option(Format& format);

}  // namespace accelkit
