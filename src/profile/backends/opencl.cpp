#include "profile/backend.h"

namespace accelkit {
namespace {

Recorder prepare(const ProfileRequest& /*request*/) {
  // The first layer is nearest the driver, where it also sees what the others queue.
  return recorder_for({"libaccelkit_opencl.so", "OPENCL_LAYERS", Place::first});
}

}  // namespace

const Backend opencl_backend{
    .name = "opencl", .suits_machine = [] { return true; }, .prepare = prepare};

}  // namespace accelkit
