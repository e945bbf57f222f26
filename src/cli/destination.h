#pragma once

#include <functional>
#include <string>

#include "base/document.h"
#include "render/format.h"
#include "render/output.h"

namespace accelkit {

// Where a report goes.
struct Destination {
  enum class Kind { console, file, command };

  Kind kind = Kind::console;
  std::string name = {};  // the file's path, or the command's words

  bool operator==(const Destination&) const = default;

  // Whether writing would replace a file.
  [[nodiscard]] bool exists() const;

  // Runs `write` on its output. A file appears whole or not at all.
  void write(const std::function<void(Output&)>& write) const;
};

void write_document(const Document& document, const Destination& destination, const Format& format);

}  // namespace accelkit
