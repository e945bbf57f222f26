// The parser of constraints, and their solver. Pruning must keep exactly the configurations that
// pass when each is tried. The input has a constraint on each line.
#include "base/text.h"
#include "harness.h"
#include "tune/search/space.h"

namespace accelkit {

bool fuzz(std::string_view input) {
  using namespace tune;
  Spec spec;
  spec.constraints = split(input, '\n');
  spec.parameters = {parameter_of("x", {"1", "2", "3", "4", "6", "8", "1024"}),
                     parameter_of("y", {"-3", "0", "1", "2", "4611686018427387904"}),
                     parameter_of("z", {"-0.5", "0.1", "2", "1e300"}),
                     parameter_of("s", {"row", "col"})};
  Space space(spec, {});
  std::vector<Point> valid;
  Point point(spec.parameters.size());
  for (bool has_more = true; has_more;) {
    if (space.has(point)) valid.push_back(point);
    has_more = false;
    for (size_t i = point.size(); !has_more && i-- > 0;) {
      has_more = ++point[i] < spec.parameters[i].words.size();
      if (!has_more) point[i] = 0;
    }
  }
  space.solve(1000);
  require(space.list() == valid);
  return true;
}

}  // namespace accelkit
