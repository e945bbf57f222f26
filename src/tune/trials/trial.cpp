#include "tune/trials/trial.h"

#include "base/statistics.h"

namespace accelkit::tune {

double Trial::median() const {
  return accelkit::median(values);
}

}  // namespace accelkit::tune
