#include <fmt/core.h>

#include "base/text.h"
#include "cli/manual.h"
#include "reports/report.h"

namespace accelkit {
namespace {

constexpr std::string_view opening =
    R"(.TH ACCELKIT 1 "" "accelkit )" ACCELKIT_VERSION R"(" "User Commands"
.nh
.ad l
.SH NAME
accelkit \- place, profile, explain and tune GPU and NPU jobs
.SH SYNOPSIS
.B accelkit
.I COMMAND
.RI [ ARGUMENTS ]
.SH DESCRIPTION
accelkit stands between a launcher and an accelerator program.
It places each rank, profiles the unmodified program, explains any vendor's trace, and tunes the job
while checking its results.
Results go to standard output, and messages to standard error.
Around a program, standard output is the program's alone.
.PP
.B accelkit help
.I COMMAND
describes one command.
With
.BR \-\-man ,
.B \-\-bash
or
.B \-\-zsh
it prints this page, or a shell's completion.
.SH EXAMPLES
.nf
srun accelkit run \-\- ./app
mpirun \-n 4 accelkit profile \-o job.accelkit \-\- ./app
accelkit report \-o job.html job.accelkit
accelkit query \(aqselect name, sum(duration) from work group by name\(aq job.accelkit
accelkit diff before.accelkit after.accelkit
accelkit tune gemm.toml
.fi
)";

constexpr std::string_view closing = R"(.SH EXIT STATUS
.B run
and
.B profile
exit as the program does.
Otherwise it is 0 for done, 1 for failed and 2 for bad usage.
.SH FILES
These lie under the prefix that holds bin/accelkit.
.TP
.I lib/accelkit
The collectors, which are loaded into a profiled program.
.TP
.I lib/accelkit/drop\-ins
Add it to PATH to run scripts that were written for the tools that accelkit replaces.
.TP
.I share/doc/accelkit
The whole manual, with a tutorial.
)";

// As one line that is never taken for a request.
std::string roff_line(std::string_view text) {
  std::string line = "\\&";
  for (const char c : text) {
    switch (c) {
      case '\\':
        line += "\\e";
        break;
      case '-':
        line += "\\-";
        break;
      case '`':
        line += "\\(ga";
        break;
      default:
        line += c == '\n' ? ' ' : c;
    }
  }
  return line + '\n';
}

std::string entry(std::string_view term, std::string_view meaning) {
  return ".TP\n.B\n" + roff_line(term) + roff_line(meaning);
}

}  // namespace

std::string man_page(std::span<const CommandHelp> commands) {
  std::string page = fmt::format("{}.SH COMMANDS\n", opening);
  for (const CommandHelp& command : commands) {
    page += fmt::format(".SS {}\n", command.name);
    for (const std::string& usage : split(command.line.usage, '\n'))
      page += ".B\n" + roff_line(usage) + ".br\n";
    page += ".sp\n" + roff_line(command.line.description);
    for (const Option& option : command.line.options) page += entry(option.spelled(), option.help);
  }
  page += ".SH REPORTS\n";
  for (const Report* report : all_reports()) {
    page += entry(report->name == report->short_name
                      ? std::string(report->name)
                      : fmt::format("{}, {}", report->short_name, report->name),
                  report->title);
  }
  return page.append(closing);
}

}  // namespace accelkit
