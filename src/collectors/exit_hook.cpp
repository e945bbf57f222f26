// Linked into every collector.
#include "capture/writer.h"

namespace {

[[gnu::destructor]] void record_exit() {
  accelkit::capture::finish();
}

}  // namespace
