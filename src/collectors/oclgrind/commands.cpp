// Oclgrind runs commands only when the program waits. These wrappers run each as it is queued, so
// that it falls inside the range that queued it, and among the allocations that were live then.
#include "collectors/oclgrind/commands.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "capture/access_format.h"
#include "capture/writer.h"
#include "collectors/oclgrind/launch.h"
#include "collectors/oclgrind/transfers.h"

namespace accelkit::simulator {
namespace {

constinit cl_icd_dispatch real{};
constinit decltype(real.clEnqueueNDRangeKernel) real_enqueue_kernel = nullptr;
constinit thread_local bool creates_buffer = false;
// A command may be waiting for one, and then running it would never end.
constinit std::atomic<int64_t> unset_user_events = 0;

template <auto Function>
void wrap_command(cl_icd_dispatch& driver) {
  driver.*Function = [](cl_command_queue queue, auto... arguments) {
    // A native kernel gets pointers into buffers, and what it does with them is not seen.
    if constexpr (std::is_same_v<decltype(Function),
                                 decltype(&cl_icd_dispatch::clEnqueueNativeKernel)>)
      capture::write(new_launch("[native kernel]", capture::Coverage::not_instrumented));
    const auto result = (real.*Function)(queue, arguments...);
    if (unset_user_events == 0 && queue != nullptr) real.clFinish(queue);
    end_transfer();
    return result;
  };
}

template <auto Function>
void wrap_creation(cl_icd_dispatch& driver) {
  driver.*Function = [](auto... arguments) {
    creates_buffer = true;
    cl_mem object = (real.*Function)(arguments...);
    creates_buffer = false;
    end_transfer();
    return object;
  };
}

template <auto... Functions>
void wrap_commands(cl_icd_dispatch& driver) {
  (wrap_command<Functions>(driver), ...);
}

template <auto... Functions>
void wrap_creations(cl_icd_dispatch& driver) {
  (wrap_creation<Functions>(driver), ...);
}

// The most work-items, up to a warp, that divide `items`. 0 if the choice is not the driver's.
size_t group_width_for(cl_command_queue queue, cl_kernel kernel, size_t items) {
  cl_device_id device = nullptr;
  size_t required[3]{};
  size_t most = 0;
  real.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, nullptr);
  real.clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required,
                                required, nullptr);
  real.clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most,
                                nullptr);
  if (required[0] != 0) return 0;
  size_t width = std::min<size_t>({items, most, capture::warp_threads});
  while (width > 0 && items % width != 0) --width;
  return width;
}

// Left to choose, Oclgrind makes groups of one work-item, in which no access is ever strided.
cl_int enqueue_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                      const size_t* offset, const size_t* global, const size_t* local,
                      cl_uint wait_count, const cl_event* waits, cl_event* event) {
  size_t chosen[]{0, 1, 1};
  if (local == nullptr && queue != nullptr && kernel != nullptr && global != nullptr &&
      dimensions > 0)
    chosen[0] = group_width_for(queue, kernel, global[0]);
  return real_enqueue_kernel(queue, kernel, dimensions, offset, global,
                             chosen[0] != 0 ? chosen : local, wait_count, waits, event);
}

// Oclgrind would never call back for a command that has already run.
cl_int set_callback(cl_event event, cl_int wanted, void (*callback)(cl_event, cl_int, void*),
                    void* data) {
  cl_int status = CL_QUEUED;
  if (event != nullptr && callback != nullptr && wanted >= CL_COMPLETE && wanted <= CL_SUBMITTED)
    real.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  if (status > CL_COMPLETE) return real.clSetEventCallback(event, wanted, callback, data);
  callback(event, status, data);
  return CL_SUCCESS;
}

cl_event create_user_event(cl_context context, cl_int* error) {
  cl_event event = real.clCreateUserEvent(context, error);
  if (event != nullptr) ++unset_user_events;
  return event;
}

cl_int set_user_event(cl_event event, cl_int status) {
  const cl_int result = real.clSetUserEventStatus(event, status);
  if (result == CL_SUCCESS) --unset_user_events;
  return result;
}

}  // namespace

bool is_creating_buffer() {
  return creates_buffer;
}

extern "C" [[gnu::visibility("default")]] void accelkit_oclgrind_wrap(cl_icd_dispatch* driver) {
  using Table = cl_icd_dispatch;
  real = *driver;
  real_enqueue_kernel = std::exchange(real.clEnqueueNDRangeKernel, enqueue_kernel);

  wrap_commands<
      &Table::clEnqueueNDRangeKernel, &Table::clEnqueueTask, &Table::clEnqueueNativeKernel,
      &Table::clEnqueueReadBuffer, &Table::clEnqueueWriteBuffer, &Table::clEnqueueCopyBuffer,
      &Table::clEnqueueFillBuffer, &Table::clEnqueueReadBufferRect,
      &Table::clEnqueueWriteBufferRect, &Table::clEnqueueCopyBufferRect, &Table::clEnqueueReadImage,
      &Table::clEnqueueWriteImage, &Table::clEnqueueCopyImage, &Table::clEnqueueFillImage,
      &Table::clEnqueueCopyImageToBuffer, &Table::clEnqueueCopyBufferToImage,
      &Table::clEnqueueMapBuffer, &Table::clEnqueueMapImage, &Table::clEnqueueUnmapMemObject,
      &Table::clEnqueueMigrateMemObjects>(*driver);
  wrap_creations<&Table::clCreateBuffer, &Table::clCreateBufferWithProperties,
                 &Table::clCreateImage, &Table::clCreateImageWithProperties,
                 &Table::clCreateImage2D, &Table::clCreateImage3D>(*driver);
  driver->clSetEventCallback = set_callback;
  driver->clCreateUserEvent = create_user_event;
  driver->clSetUserEventStatus = set_user_event;
}

}  // namespace accelkit::simulator
