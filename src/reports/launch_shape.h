#pragma once

#include "base/document.h"
#include "model/events.h"

namespace accelkit {

// The grid's and the block's sizes.
Fields shape_fields();

// A kernel's GridXYZ and BlockXYZ. A size that is not known is an empty cell.
Row shape_cells(const Events& kernels, RowIndex row);

}  // namespace accelkit
