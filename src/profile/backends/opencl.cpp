#include "profile/backend.h"
#include "profile/backends/probes.h"

namespace accelkit {
namespace {

Recorder prepare(const ProfileRequest& /*request*/) {
  // The first layer is nearest the driver, where it also sees what the others queue.
  return recorder_for({"libaccelkit_opencl.so", "OPENCL_LAYERS", Place::first});
}

}  // namespace

const Backend opencl_backend{
    .name = "opencl",
    .records = "OpenCL programs",
    .suits_machine = [] { return true; },
    .prepare = prepare,
    .probe = [] { return probe_opencl(false); },
    .collector = "opencl",
    .if_not_loaded = "put a loader that has layers, such as ocl-icd 2.3, first in LD_LIBRARY_PATH"};

}  // namespace accelkit
