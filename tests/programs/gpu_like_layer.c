/* An OpenCL layer that gives PoCL two habits of GPU drivers: completion callbacks that come too
 * late to count on, and a PCI address, whose bus is $TEST_PCI_BUS. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdlib.h>

static const cl_icd_dispatch* driver;
static cl_icd_dispatch layer;

static cl_int never_call_back(cl_event event, cl_int status,
                              void (*function)(cl_event, cl_int, void*), void* data) {
  (void)event, (void)status, (void)function, (void)data;
  return CL_SUCCESS;
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t capacity,
                              void* value, size_t* size) {
  const char* bus = getenv("TEST_PCI_BUS");
  if (name != CL_DEVICE_PCI_BUS_INFO_KHR || bus == NULL)
    return driver->clGetDeviceInfo(device, name, capacity, value, size);
  *(cl_device_pci_bus_info_khr*)value =
      (cl_device_pci_bus_info_khr){.pci_bus = strtol(bus, NULL, 16)};
  return CL_SUCCESS;
}

cl_int clGetLayerInfo(cl_layer_info name, size_t capacity, void* value, size_t* size) {
  (void)capacity, (void)size;
  if (name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  *(cl_layer_api_version*)value = CL_LAYER_API_VERSION_100;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch* next, cl_uint* our_entries,
                   const cl_icd_dispatch** ours) {
  (void)entries;
  driver = next;
  layer.clSetEventCallback = never_call_back;
  layer.clGetDeviceInfo = get_device_info;
  *our_entries = sizeof layer / sizeof(void*);
  *ours = &layer;
  return CL_SUCCESS;
}
