#include "base/error.h"
#include "cli/commands.h"
#include "cli/run_options.h"
#include "place/shell.h"
#include "render/output.h"

namespace accelkit {

int env_command(const Arguments& arguments) {
  RunSettings settings;
  bool only_undo = false;
  const CommandLine command_line{
      "eval \"$(accelkit env [OPTIONS])\"",
      "Prints the thread counts, allocator and OpenMP settings that `run` would use, as bash or "
      "zsh\n"
      "commands. They replace those of an earlier call. Nothing is bound or hidden.",
      {{0, "unset", nullptr, "bring back what was there before", store(only_undo)}}};
  const Arguments operands = parse_with_settings(command_line, arguments, settings);
  if (!operands.empty())
    throw UsageError("env takes no '{}'; `accelkit run` runs a program", operands.front());
  print(place::shell_script([&] {
    return only_undo ? Variables() : place::unbound_variables(settings.runtime, "python3");
  }));
  return 0;
}

}  // namespace accelkit
