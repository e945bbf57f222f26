#pragma once

namespace accelkit {

// Makes the programs that we start read and write 1.5, not 1,5. The rest of the user's locale
// stays.
void make_children_use_decimal_points();

}  // namespace accelkit
