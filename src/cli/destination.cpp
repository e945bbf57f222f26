#include "cli/destination.h"

#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <optional>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "render/renderer.h"

namespace accelkit {
namespace {

// As in nsys, the command is split at spaces and no shell sees it.
void write_to_command(const std::string& line, const std::function<void(Output&)>& write) {
  Command command = split(line, ' ');
  std::erase(command, "");
  if (command.empty()) throw UsageError("-o @COMMAND needs a command after the @");
  Pipe pipe = make_pipe();
  const pid_t child = spawn(command, pipe.read_end.get(), -1);
  pipe.read_end = Descriptor();

  const sighandler_t before = signal(SIGPIPE, SIG_IGN);
  try {
    Output output(pipe.write_end.get(), command[0]);
    write(output);
    output.flush();
  } catch (const ClosedPipe&) {  // NOLINT(bugprone-empty-catch): `head` has read all that it wants
  }
  signal(SIGPIPE, before);
  pipe.write_end = Descriptor();
  if (const ExitStatus status = wait_for(child); !status.ok()) {
    throw Error("`{}` {}", line, status.describe());
  }
}

}  // namespace

bool Destination::exists() const {
  return kind == Kind::file && std::filesystem::exists(std::filesystem::symlink_status(name));
}

void Destination::write(const std::function<void(Output&)>& write) const {
  if (kind == Kind::command) return write_to_command(name, write);
  std::optional<PendingFile> file;
  if (kind == Kind::file) file.emplace(name, may_replace ? IfExists::replace : IfExists::fail);
  Output output(file ? file->descriptor() : STDOUT_FILENO, file ? name : "standard output");
  write(output);
  output.flush();
  if (file) file->commit();
}

void write_document(const Document& document, const Destination& destination,
                    const Format& format) {
  destination.write([&](Output& output) {
    Renderer renderer({format, output, false, false});
    renderer.write(document);
    renderer.finish();
  });
}

void write_page(const Page& page, const std::string& subject, const Destination& destination) {
  destination.write([&](Output& output) {
    Renderer renderer({{Layout::html}, output, false, false, subject});
    renderer.write(page);
    renderer.finish();
  });
}

std::string subject_of(const std::string& path) {
  const std::filesystem::path whole = std::filesystem::absolute(path).lexically_normal();
  return (whole.has_filename() ? whole : whole.parent_path()).filename();
}

Option format_option(Format& format) {
  return {'f',
          "format",
          "FORMAT",
          "column, table, csv, tsv, json, markdown or html",
          [&format](const std::string& text) { format = parse_format(text, {}); },
          layout_names()};
}

}  // namespace accelkit
