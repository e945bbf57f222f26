// In unit_tests wherever nvcc is there to make its cubin.
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "base/file.h"
#include "collectors/sanitizer/cubin.h"

namespace accelkit::sanitizer {
namespace {

capture::NameId length_as_id(std::string_view name) {
  return name.size();
}

RC_GTEST_PROP(CubinReading, StaysInsideADamagedCubin, ()) {
  static const std::string whole = InputFile(ACCELKIT_CUBIN).head(1 << 20);
  const auto below = [](size_t limit) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<size_t>(0, limit));
  };
  const size_t size = below(4) == 0 ? 1 + below(whole.size()) : whole.size();
  std::vector<char> image(whole.data(), whole.data() + size);
  const size_t line_table = whole.find("instructions.cu");
  const size_t damages = below(30);
  for (size_t left = damages; left > 0; --left) {
    const size_t place = below(2) == 0 ? line_table - 150 + below(1100) : below(size);
    if (place < size) image[place] = static_cast<char>(below(256));
  }
  Cubin cubin;
  cubin.read({image.data(), size}, length_as_id);
  const Kernel* kernel = cubin.find("plain");
  const SourceLine source = kernel != nullptr ? cubin.line_at(*kernel, 0) : SourceLine{};
  if (damages == 0 && size == whole.size())
    RC_ASSERT(source.file == length_as_id("instructions.cu"));
  RC_ASSERT(source.file <= size);
}

}  // namespace
}  // namespace accelkit::sanitizer
