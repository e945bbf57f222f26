// What a program does to the driver, which then calls the Sanitizer API's subscriber.
#include <cstdlib>
#include <cstring>
#include <vector>

#include "library_double.h"

// As in device.py.
struct Kernel {
  const char* name;
  const Request* requests;
  uint64_t request_count;
  uint32_t module;
  uint32_t device;
};

struct Transfer {
  uint64_t source;
  uint64_t target;
  uint64_t width;
  uint64_t height;
  uint64_t pitch;
  uint32_t direction;  // 0 for a fill
  uint32_t element_bytes;
};

struct Node {
  const Kernel* kernel;
  const Transfer* transfer;
  uint64_t allocation;  // of one page, if there is neither
};

namespace {

void* const wild_pointer = handle_of<void*>(0xbad);

CUcontext context_of(uint32_t device) {
  return handle_of<CUcontext>(0x100 + device);
}

// Stream 0 is the device's default one.
CUstream stream_of(uint32_t device, uint32_t stream) {
  return handle_of<CUstream>(stream == 0 ? 0 : 0x10000 + 0x100 * device + stream);
}

Sanitizer_StreamHandle own_stream_of(uint32_t device, uint32_t stream) {
  auto* handle = handle_of<Sanitizer_StreamHandle>(0x20000 + 0x100 * device + stream);
  const std::lock_guard lock(library.mutex);
  library.streams[handle] = context_of(device);
  return handle;
}

void notify_call(Sanitizer_CallbackId id, Sanitizer_ApiCallbackSite site) {
  notify(SANITIZER_CB_DOMAIN_DRIVER_API, id, Sanitizer_CallbackData{.callbackSite = site});
}

Sanitizer_LaunchData describe(const Kernel& kernel, uint32_t stream, uint64_t grid) {
  return {.context = context_of(kernel.device),
          .stream = stream_of(kernel.device, stream),
          .hStream = own_stream_of(kernel.device, stream),
          .module = handle_of<CUmodule>(kernel.module),
          .function = handle_of<CUfunction>(code_of(kernel.name)),
          .functionName = kernel.name,
          .gridDim_x = 64,
          .gridDim_y = 1,
          .gridDim_z = 1,
          .blockDim_x = 128,
          .blockDim_y = 1,
          .blockDim_z = 1,
          .gridId = grid,
          .hLaunch = handle_of<Sanitizer_LaunchHandle>(0x300),
          .device = static_cast<CUdevice>(kernel.device)};
}

void enqueue_kernel(const Kernel& kernel, Sanitizer_StreamHandle stream, uint64_t grid) {
  std::unique_lock lock(library.mutex);
  const Patches patches = library.modules[handle_of<CUmodule>(kernel.module)].inserted;
  lock.unlock();
  require(patches.empty() || launch_data != wild_pointer, "a patched kernel is given its data");
  enqueue(stream,
          [patches, grid, data = launch_data, code = code_of(kernel.name),
           requests = std::vector(kernel.requests, kernel.requests + kernel.request_count)] {
            run_kernel(patches, data, code, grid, requests);
          });
}

Sanitizer_MemcpyData copy_data(const Transfer& copy) {
  return {.srcAddress = copy.source,
          .dstAddress = copy.target,
          .size = copy.width * copy.height,
          .width = copy.width,
          .height = copy.height,
          .depth = 1,
          .srcPitch = copy.width,
          .dstPitch = copy.pitch,
          .direction = static_cast<Sanitizer_MemcpyDirection>(copy.direction),
          .hApiStream = own_stream_of(0, 0)};
}

Sanitizer_MemsetData fill_data(const Transfer& fill) {
  return {.hStream = own_stream_of(0, 0),
          .address = fill.target,
          .width = fill.width,
          .height = fill.height,
          .pitch = fill.pitch,
          .elementSize = fill.element_bytes};
}

Sanitizer_GraphNodeLaunchData describe(const Node& node, uint32_t stream, uint64_t grid) {
  Sanitizer_GraphNodeLaunchData data{};
  if (node.kernel != nullptr) {
    data.nodeType = CU_GRAPH_NODE_TYPE_KERNEL;
    data.launchData = describe(*node.kernel, 99, grid);
    data.launchData.apiContext = context_of(0);
    data.launchData.apiStream = stream_of(0, stream);
    data.launchData.hApiStream = own_stream_of(0, stream);
  } else if (node.transfer == nullptr) {
    data.nodeType = CU_GRAPH_NODE_TYPE_MEM_ALLOC;
    data.memAllocData = {.address = node.allocation, .size = 4096};
  } else if (node.transfer->direction == 0) {
    data.nodeType = CU_GRAPH_NODE_TYPE_MEMSET;
    data.memsetData = fill_data(*node.transfer);
  } else {
    data.nodeType = CU_GRAPH_NODE_TYPE_MEMCPY;
    data.memcpyData = copy_data(*node.transfer);
  }
  return data;
}

}  // namespace

extern "C" {

// Of an API function, or of a patch that is then not inserted.
void double_set_failing(const char* name, bool is_failing) {
  const std::lock_guard lock(library.mutex);
  library.failing.erase(name);
  if (is_failing) library.failing.insert(name);
}

// Makes it know only the callbacks of CUDA 12.3.
void double_grow_old() {
  library.resource_callbacks = SANITIZER_CBID_RESOURCE_MEMPOOL_IMPORT_POINTER;
}

// The rest of cuInit(), once the collector is loaded.
void double_finish_init() {
  atexit([] { library.has_shut_down = true; });
  notify(SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_INIT_FINISHED, nullptr);
}

// How often the collector has made the program wait.
int double_waits() {
  return library.waits;
}

// Whether it is patched.
bool double_load_module(uint32_t device, uint32_t number, const char* cubin, size_t bytes) {
  auto* module = handle_of<CUmodule>(number);
  library.modules[module] = {context_of(device)};
  std::vector<char> image(cubin, cubin + bytes);
  notify(SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_MODULE_LOADED,
         Sanitizer_ResourceModuleData{context_of(device), module, bytes, image.data()});
  explicit_bzero(image.data(), bytes);
  return !library.modules[module].inserted.empty();
}

void double_unload_module(uint32_t number) {
  notify(SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
         Sanitizer_ResourceModuleData{.module = handle_of<CUmodule>(number)});
  library.modules.erase(handle_of<CUmodule>(number));
}

void double_memory(uint32_t event, uint32_t device, uint64_t address, uint64_t bytes,
                   uint32_t flags) {
  notify(SANITIZER_CB_DOMAIN_RESOURCE, event,
         Sanitizer_ResourceMemoryData{.address = address,
                                      .size = bytes,
                                      .context = context_of(device),
                                      .device = static_cast<CUdevice>(device),
                                      .flags = flags});
}

void double_transfer(const Transfer* transfer) {
  if (transfer->direction == 0) {
    notify(SANITIZER_CB_DOMAIN_MEMSET, SANITIZER_CBID_MEMSET_STARTING, fill_data(*transfer));
  } else {
    notify(SANITIZER_CB_DOMAIN_MEMCPY, SANITIZER_CBID_MEMCPY_STARTING, copy_data(*transfer));
  }
}

// Midway, the driver may wait for the device, as to give threads more stack; or it may give up.
void double_launch(const Kernel* kernel, uint32_t stream, bool waits, bool fails) {
  const Sanitizer_LaunchData data = describe(*kernel, stream, ++library.last_grid);
  launch_data = wild_pointer;
  is_building_launch = true;
  notify(SANITIZER_CB_DOMAIN_LAUNCH, SANITIZER_CBID_LAUNCH_BEGIN, data);
  if (waits) {
    notify(SANITIZER_CB_DOMAIN_SYNCHRONIZE, SANITIZER_CBID_SYNCHRONIZE_CONTEXT_SYNCHRONIZED,
           Sanitizer_SynchronizeData{data.context});
  }
  is_building_launch = false;
  if (fails) return;
  enqueue_kernel(*kernel, data.hStream, data.gridId);
  notify(SANITIZER_CB_DOMAIN_LAUNCH, SANITIZER_CBID_LAUNCH_END, data);
}

// On device 0. The kernels see grid ids that are `grid_shift` more than those of the callbacks.
// After an upload, it runs as if the device had launched it.
void double_launch_graph(const Node* nodes, size_t count, uint32_t stream, uint32_t is_upload,
                         uint32_t grid_shift) {
  const Sanitizer_GraphLaunchData graph{context_of(0), stream_of(0, stream),
                                        own_stream_of(0, stream), nullptr, is_upload};
  launch_data = wild_pointer;
  is_building_launch = true;
  notify(SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_LAUNCH_BEGIN, graph);
  for (size_t index = 0; index < count; ++index) {
    Sanitizer_GraphNodeLaunchData node = describe(nodes[index], stream, index + 1);
    node.isGraphUpload = is_upload;
    notify(SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN, node);
  }
  notify(SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_LAUNCH_END, graph);
  is_building_launch = false;
  for (size_t index = 0; index < count; ++index) {
    const Kernel* kernel = nodes[index].kernel;
    if (kernel == nullptr) continue;
    require(kernel->device == 0 || launch_data == nullptr || launch_data == wild_pointer,
            "no kernel gets another device's memory");
    enqueue_kernel(*kernel, graph.hStream, index + 1 + grid_shift);
  }
}

void double_synchronize_stream(uint32_t device, uint32_t stream) {
  finish(own_stream_of(device, stream));
  notify(SANITIZER_CB_DOMAIN_SYNCHRONIZE, SANITIZER_CBID_SYNCHRONIZE_STREAM_SYNCHRONIZED,
         Sanitizer_SynchronizeData{context_of(device), stream_of(device, stream),
                                   own_stream_of(device, stream)});
}

void double_synchronize(uint32_t device) {
  notify(SANITIZER_CB_DOMAIN_SYNCHRONIZE, SANITIZER_CBID_SYNCHRONIZE_CONTEXT_SYNCHRONIZED,
         Sanitizer_SynchronizeData{context_of(device)});
}

void double_destroy_stream(uint32_t device, uint32_t stream) {
  notify(SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_STREAM_DESTROY_STARTING,
         Sanitizer_ResourceStreamData{.context = context_of(device),
                                      .stream = stream_of(device, stream),
                                      .hStream = own_stream_of(device, stream)});
  library.streams.erase(own_stream_of(device, stream));
}

void double_destroy_context(uint32_t device) {
  notify(SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
         Sanitizer_ResourceContextData{.context = context_of(device)});
  std::erase_if(library.streams, [&](auto& each) { return each.second == context_of(device); });
  library.patch_images.erase(context_of(device));
}

void double_set_profiling(bool is_on) {
  for (const auto site : {SANITIZER_API_ENTER, SANITIZER_API_EXIT}) {
    notify_call(is_on ? SANITIZER_CBID_DRIVER_API_cuProfilerStart
                      : SANITIZER_CBID_DRIVER_API_cuProfilerStop,
                site);
  }
}

}  // extern "C"
