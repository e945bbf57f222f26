#include "base/error.h"
#include "base/message.h"
#include "base/status_line.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/destination.h"
#include "render/renderer.h"
#include "tune/verify/check.h"

namespace accelkit {

int verify_command(const Arguments& arguments) {
  tune::CheckSettings settings;
  Format format;
  const auto setting = [&](const char* name, const char* value_name, const char* help) {
    return Option{0, name, value_name, help, [&settings, name](const std::string& value) {
                    settings.emplace_back(name, value);
                  }};
  };
  const CommandLine command_line{
      "accelkit verify OUTPUT GOLDEN [--dtype TYPE] [OPTIONS]",
      "Compares a raw or .npy tensor with the right answer, and shows the worst elements.\n"
      "The exit status is 1 unless it passes.",
      {setting("dtype", "TYPE",
               "of a raw output: fp16, bf16, fp32, fp64, complex32 to\ncomplex128, int8 to int64, "
               "or uint8 to uint64"),
       setting("golden-dtype", "TYPE", "of a raw golden (the same, or wider if its size says so)"),
       setting("accumulation", "N", "terms in each sum; from 2048 the tolerance doubles"),
       setting("scale", "X",
               "hold values below X to the tolerance of X (by default,\nthe size of the golden's "
               "values nearby)"),
       setting("baseline", "FILE", "also pass if about as accurate as this trusted output"),
       setting("atol", "X", "allow atol + rtol * |golden|, not the type's tolerance"),
       setting("rtol", "X", "where only one of the two is given, the other is 0"),
       format_option(format)}};
  const Arguments files = parse(command_line, arguments);
  if (files.size() != 2) throw UsageError("verify takes two files: the output, then the golden");
  settings.emplace_back("output", files[0]);
  settings.emplace_back("golden", files[1]);

  allow_stages(true);
  const tune::Verdict verdict = [&] {
    const Stage stage("comparing " + files[0]);
    return tune::check(settings);
  }();
  const std::string summary = (verdict.passed ? "Passed: " : "Failed: ") + verdict.summary;
  const bool is_for_people = format.is_for_people();
  if (!is_for_people) tell(summary);
  Destination().write([&](Output& output) {
    Renderer renderer({format, output, false, false});
    if (is_for_people) renderer.write_paragraph({printable(summary)});
    renderer.write(verdict.worst);
    renderer.finish();
  });
  return verdict.passed ? 0 : 1;
}

}  // namespace accelkit
