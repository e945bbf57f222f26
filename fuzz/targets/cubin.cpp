// The ELF and DWARF readers, which run inside the user's program.
#include "collectors/sanitizer/cubin.h"
#include "harness.h"

namespace accelkit {

bool fuzz(std::string_view input) {
  sanitizer::Cubin cubin;
  cubin.read(input, [](std::string_view name) -> capture::NameId { return name.size(); });
  if (const sanitizer::Kernel* kernel = cubin.find("plain"))
    require(cubin.line_at(*kernel, 0).file <= input.size());
  return true;
}

}  // namespace accelkit
