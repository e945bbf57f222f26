#include "reports/launch_shape.h"

#include <fmt/core.h>

namespace accelkit {

Fields shape_fields() {
  return {Value::grid_x,  Value::grid_y,  Value::grid_z,
          Value::block_x, Value::block_y, Value::block_z};
}

Row shape_cells(const Events& kernels, RowIndex row) {
  const auto cell = [&](Value x, Value y, Value z) -> Cell {
    if (kernels[x][row] == no_value) return {};
    return fmt::format("{:4} {:4} {:4}", kernels[x][row], kernels[y][row], kernels[z][row]);
  };
  return {cell(Value::grid_x, Value::grid_y, Value::grid_z),
          cell(Value::block_x, Value::block_y, Value::block_z)};
}

}  // namespace accelkit
