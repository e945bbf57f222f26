// The script bigdl-nano-init calls this drop-in, and evaluates its output when it is sourced.
#include "base/error.h"
#include "base/message.h"
#include "cli/commands.h"
#include "cli/program.h"
#include "place/runtime.h"
#include "place/shell.h"
#include "render/output.h"

namespace accelkit {
namespace {

struct Choices {
  bool no_openmp = false;
  bool jemalloc = false;
  bool no_tcmalloc = false;
  bool perf = false;
};

// A library that is used by default may be missing. jemalloc must be installed, because the user
// asked for it.
Variables variables_for(const Choices& choices, const std::string& program) {
  place::RuntimeOptions options{.pin_threads = choices.perf && !choices.no_openmp};
  const auto if_installed = [&](const std::string& name, const char* what) {
    if (place::is_installed(name, program)) return name;
    tell(fmt::format("{} was not found, and is not used", what));
    return std::string();
  };
  if (!choices.no_openmp) options.openmp = if_installed("intel", "Intel's OpenMP library");
  if (choices.jemalloc) {
    options.allocator = "jemalloc";
  } else if (!choices.no_tcmalloc) {
    options.allocator = if_installed("tcmalloc", "tcmalloc");
  }
  Variables variables = choices.no_openmp ? place::library_variables(options, program)
                                          : place::unbound_variables(options, program);
  // Scripts written for the original change only OMP_NUM_THREADS, which these would override.
  std::erase_if(variables, [](const auto& entry) {
    return entry.first == "MKL_NUM_THREADS" || entry.first == "OPENBLAS_NUM_THREADS";
  });
  if (!is_set("TF_ENABLE_ONEDNN_OPTS")) variables.emplace_back("TF_ENABLE_ONEDNN_OPTS", "1");
  return variables;
}

std::string summary() {
  std::string text = "+++++ Env Variables +++++\n";
  for (const char* name : {"LD_PRELOAD", "MALLOC_CONF", "OMP_NUM_THREADS", "KMP_AFFINITY",
                           "KMP_BLOCKTIME", "TF_ENABLE_ONEDNN_OPTS"})
    text += fmt::format("{}={}\n", name, variable(name).value_or(""));
  return text + "+++++++++++++++++++++++++\nComplete.\n";
}

}  // namespace

int bigdl_nano_init_drop_in(const Arguments& arguments) {
  Choices choices;
  bool is_sourced = false;
  const CommandLine command_line{
      "source bigdl-nano-init [OPTIONS], or bigdl-nano-init [OPTIONS] COMMAND...",
      "Sets up Intel's OpenMP runtime and tcmalloc, for this shell or for one command.\n"
      "`eval \"$(accelkit env --unset)\"` takes it back.",
      {{'o', "disable-openmp", nullptr, "leave OpenMP as it is", store(choices.no_openmp)},
       {'j', "enable-jemalloc", nullptr, "use jemalloc in place of tcmalloc",
        store(choices.jemalloc)},
       {'c', "disable-tcmalloc", nullptr, "use the program's own allocator",
        store(choices.no_tcmalloc)},
       {'p', "perf", nullptr, "pin each OpenMP thread to a core", store(choices.perf)},
       {0, "script", nullptr, "print the settings as shell commands", store(is_sourced)}},
      true};
  const Arguments command = parse_as_script(command_line, arguments);
  // A script that is sourced with no arguments sees those of its caller.
  const bool runs = !is_sourced && !command.empty();
  const std::string script = place::shell_script(
      [&] { return variables_for(choices, runs ? command.front() : "python3"); });
  if (runs) return become_program(command);
  print(is_sourced ? fmt::format("{}printf %s {}\n", script, shell_quoted(summary())) : summary());
  if (!is_sourced) tell("this shell is unchanged; source the script, or give it a command");
  return 0;
}

}  // namespace accelkit
