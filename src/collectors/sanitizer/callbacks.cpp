#include "collectors/sanitizer/callbacks.h"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>

#include "capture/thread.h"
#include "collectors/cuda/devices.h"
#include "collectors/lock.h"
#include "collectors/sanitizer/batches.h"
#include "collectors/sanitizer/launches.h"
#include "collectors/sanitizer/problems.h"
#include "collectors/sanitizer/settings.h"
#include "collectors/sanitizer/transfers.h"
#include "collectors/warning.h"
#include "collectors/window/window.h"

namespace accelkit::sanitizer {
namespace {

// One copy of cuMemcpyBatchAsync(), which only recent libraries report.
constexpr Sanitizer_CallbackId batched_copy = 2;

constinit pid_t own_pid = 0;
constinit std::atomic<bool> was_called = false;
constinit thread_local bool is_in_callback = false;  // our own calls cause callbacks too

void describe_devices() {
  static constinit pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  const Lock lock(mutex);
  cuda::describe_new_devices();
}

void note_device(CUdevice device) {
  static constinit std::atomic<uint64_t> noted = 0;
  const uint64_t bit = uint64_t{1} << (device & 63);
  if ((noted.fetch_or(bit) & bit) != 0) return;
  cuda::use_device(device);
  // Again, to precede the exit handlers that the driver has added since it loaded us.
  atexit(record_what_is_left);
  // A callback must not call the driver, so a thread does.
  capture::start_thread([](void* /*unused*/) -> void* {
    describe_devices();
    return nullptr;
  });
}

// A launch that failed had no end, so this thread may still hold its batch.
void wait_and_read(CUcontext context, Sanitizer_StreamHandle stream) {
  end_submission();
  read_batches(context, stream, true);
}

// Later releases put a green context after `context`, so no other member is where we expect it.
void on_context_end(const Sanitizer_ResourceContextData& data) {
  wait_and_read(data.context, nullptr);
  forget_batches(data.context);
  forget_allocations(data.context);
  forget_patches(data.context);
}

void on_stream_end(const void* data) {
  const auto [context, stream] = names_in_stream_data(data);
  if (stream != nullptr) wait_and_read(context, stream);
}

void on_module_load(const Sanitizer_ResourceModuleData& data) {
  if (settings.counts) patch_module(data);
}

void on_module_unload(const Sanitizer_ResourceModuleData& data) {
  forget_module(data.module);
}

void on_allocation(const Sanitizer_ResourceMemoryData& data) {
  note_device(data.device);
  add_allocation(data, false);
}

void on_host_allocation(const Sanitizer_ResourceMemoryData& data) {
  add_allocation(data, true);
}

void on_release(const Sanitizer_ResourceMemoryData& data) {
  release_allocation(data.address, (data.flags & SANITIZER_MEMORY_FLAG_PEER) != 0);
}

// The driver itself may wait in the middle of a launch, when nothing can be read back.
void on_stream_wait(const Sanitizer_SynchronizeData& data) {
  if (!is_submitting() && data.hStream != nullptr) read_batches(data.context, data.hStream, false);
}

void on_context_wait(const Sanitizer_SynchronizeData& data) {
  if (!is_submitting()) read_batches(data.context, nullptr, false);
}

void on_launch_begin(const Sanitizer_LaunchData& data) {
  note_device(data.device);
  begin_launch(data);
}

void on_launch_end(const Sanitizer_LaunchData& /*data*/) {
  end_submission();
}

void on_copy(const Sanitizer_MemcpyData& data) {
  record_copy(data, false);
}

void on_graph_creation(const Sanitizer_GraphExecData& data) {
  if (settings.counts && data.containsDeviceGraphLaunches != 0) report(Problem::device_graph);
}

void on_graph_begin(const Sanitizer_GraphLaunchData& data) {
  if (data.isGraphUpload == 0) begin_graph(data);
}

void on_graph_node(const Sanitizer_GraphNodeLaunchData& node) {
  if (node.isGraphUpload != 0) {
    if (node.nodeType == CU_GRAPH_NODE_TYPE_KERNEL) upload_graph_kernel(node.launchData);
    return;
  }
  switch (node.nodeType) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
      note_device(node.launchData.device);
      return add_graph_kernel(node.launchData);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
      return record_copy(node.memcpyData, true);
    case CU_GRAPH_NODE_TYPE_MEMSET:
      return record_fill(node.memsetData);
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
      note_graph_allocation();
      return on_allocation(node.memAllocData);
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
      return release_allocation(node.memFreeAddress);
    default:
      return;
  }
}

void on_graph_end(const Sanitizer_GraphLaunchData& /*data*/) {
  end_submission();
}

void on_profiler_start(const Sanitizer_CallbackData& call) {
  if (call.callbackSite == SANITIZER_API_EXIT) window::start_by_api();
}

void on_profiler_stop(const Sanitizer_CallbackData& call) {
  if (call.callbackSite == SANITIZER_API_ENTER) window::stop_by_api();
}

template <class Data>
const Data& data_for(void (*handle)(const Data&));

template <auto Handle>
void call(const void* data) {
  Handle(*static_cast<const std::remove_reference_t<decltype(data_for(Handle))>*>(data));
}

struct Callback {
  Sanitizer_CallbackDomain domain;
  Sanitizer_CallbackId id;
  void (*handle)(const void* data);
};

constexpr auto resources = SANITIZER_CB_DOMAIN_RESOURCE;
constexpr auto waits = SANITIZER_CB_DOMAIN_SYNCHRONIZE;
constexpr auto graphs = SANITIZER_CB_DOMAIN_GRAPHS;
constexpr auto driver = SANITIZER_CB_DOMAIN_DRIVER_API;
constexpr auto runtime = SANITIZER_CB_DOMAIN_RUNTIME_API;

constexpr Callback callbacks[]{
    {SANITIZER_CB_DOMAIN_LAUNCH, SANITIZER_CBID_LAUNCH_BEGIN, call<on_launch_begin>},
    {SANITIZER_CB_DOMAIN_LAUNCH, SANITIZER_CBID_LAUNCH_END, call<on_launch_end>},
    {SANITIZER_CB_DOMAIN_MEMCPY, SANITIZER_CBID_MEMCPY_STARTING, call<on_copy>},
    {SANITIZER_CB_DOMAIN_MEMCPY, batched_copy, call<on_copy>},
    {SANITIZER_CB_DOMAIN_MEMSET, SANITIZER_CBID_MEMSET_STARTING, call<record_fill>},
    {waits, SANITIZER_CBID_SYNCHRONIZE_STREAM_SYNCHRONIZED, call<on_stream_wait>},
    {waits, SANITIZER_CBID_SYNCHRONIZE_CONTEXT_SYNCHRONIZED, call<on_context_wait>},
    {resources, SANITIZER_CBID_RESOURCE_INIT_FINISHED, [](const void* /*data*/) {}},
    {resources, SANITIZER_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, call<on_context_end>},
    {resources, SANITIZER_CBID_RESOURCE_STREAM_DESTROY_STARTING, on_stream_end},
    {resources, SANITIZER_CBID_RESOURCE_MODULE_LOADED, call<on_module_load>},
    {resources, SANITIZER_CBID_RESOURCE_MODULE_UNLOAD_STARTING, call<on_module_unload>},
    {resources, SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_ALLOC, call<on_allocation>},
    {resources, SANITIZER_CBID_RESOURCE_MEMORY_ALLOC_ASYNC, call<on_allocation>},
    {resources, SANITIZER_CBID_RESOURCE_MEMPOOL_IMPORT_POINTER, call<on_allocation>},
    {resources, SANITIZER_CBID_RESOURCE_HOST_MEMORY_ALLOC, call<on_host_allocation>},
    {resources, SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_FREE, call<on_release>},
    {resources, SANITIZER_CBID_RESOURCE_MEMORY_FREE_ASYNC, call<on_release>},
    {resources, SANITIZER_CBID_RESOURCE_HOST_MEMORY_FREE, call<on_release>},
    {graphs, SANITIZER_CBID_GRAPHS_GRAPHEXEC_CREATED, call<on_graph_creation>},
    {graphs, SANITIZER_CBID_GRAPHS_LAUNCH_BEGIN, call<on_graph_begin>},
    {graphs, SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN, call<on_graph_node>},
    {graphs, SANITIZER_CBID_GRAPHS_LAUNCH_END, call<on_graph_end>},
    {driver, SANITIZER_CBID_DRIVER_API_cuProfilerStart, call<on_profiler_start>},
    {driver, SANITIZER_CBID_DRIVER_API_cuProfilerStop, call<on_profiler_stop>},
    {runtime, SANITIZER_CBID_RUNTIME_API_cudaProfilerStart, call<on_profiler_start>},
    {runtime, SANITIZER_CBID_RUNTIME_API_cudaProfilerStop, call<on_profiler_stop>},
};

// A forked child cannot use its parent's CUDA, and must not record its parent's launches.
template <class Work>
void as_guest(Work work) {
  if (is_in_callback || getpid() != own_pid) return;
  const int saved_errno = errno;
  is_in_callback = true;
  work();
  is_in_callback = false;
  errno = saved_errno;
}

void dispatch(void* /*user*/, Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id,
              const void* data) {
  was_called.store(true, std::memory_order_relaxed);
  for (const Callback& callback : callbacks) {
    if (callback.domain == domain && callback.id == id) as_guest([&] { callback.handle(data); });
  }
}

}  // namespace

bool start_callbacks() {
  own_pid = getpid();
  Sanitizer_SubscriberHandle subscriber = subscribe(dispatch);
  if (subscriber == nullptr) return false;
  SanitizerResult failure = SANITIZER_SUCCESS;
  for (const auto& [domain, id, handle] : callbacks) {
    if (!has_callback(domain, id)) continue;
    const SanitizerResult result = api.enable_callback(1, subscriber, domain, id);
    if (result != SANITIZER_SUCCESS) failure = result;
  }
  if (failure != SANITIZER_SUCCESS)
    warn("CUDA work may be missing: a callback could not be enabled (%s).", name_of(failure));
  return true;
}

void record_what_is_left() {
  as_guest([] {
    wait_and_read(nullptr, nullptr);
    describe_devices();
    // Subscribing succeeds even with a driver that the library cannot talk to.
    if (!was_called.exchange(true)) report(Problem::silence);
  });
}

}  // namespace accelkit::sanitizer
