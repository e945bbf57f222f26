#pragma once

namespace accelkit {

// The bound that Student's |t| stays below with this chance. `degrees` is at least 1.
double t_quantile(double confidence, int degrees);

}  // namespace accelkit
