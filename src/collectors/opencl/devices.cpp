#include "collectors/opencl/devices.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "collectors/address_map.h"
#include "collectors/lock.h"

namespace accelkit::opencl {
namespace {

struct Devices {
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  AddressMap<Device> by_handle;
  uint32_t count = 0;
  Device unknown;
};
constinit Devices devices;

[[gnu::constructor]] void forget_devices_on_fork() {
  pthread_atfork(nullptr, nullptr, [] { new (&devices) Devices; });
}

uint32_t position_in(cl_platform_id platform, cl_device_id device) {
  constexpr cl_uint capacity = 256;
  cl_device_id all[capacity]{};
  cl_uint count = 0;
  driver.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, capacity, all, &count);
  return std::find(all, all + std::min(count, capacity), device) - all;
}

void add_location(cl_device_id device, capture::DeviceRecord& record) {
  cl_device_pci_bus_info_khr bus{};
  if (driver.clGetDeviceInfo(device, CL_DEVICE_PCI_BUS_INFO_KHR, sizeof bus, &bus, nullptr) !=
      CL_SUCCESS) {
    return;
  }
  char address[48];
  snprintf(address, sizeof address, "%04x:%02x:%02x.%x", bus.pci_domain, bus.pci_bus,
           bus.pci_device, bus.pci_function);
  record.pci = capture::name_id(address);

  char path[128];
  snprintf(path, sizeof path, "/sys/bus/pci/devices/%s/local_cpulist", address);
  if (FILE* file = fopen(path, "re")) {
    char cpus[1024];
    if (fscanf(file, "%1023s", cpus) == 1) record.nearby_cpus = capture::name_id(cpus);
    fclose(file);
  }
}

void describe(cl_device_id device, uint32_t id) {
  auto* platform = info<cl_platform_id>(driver.clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
  capture::DeviceRecord record{
      .id = id,
      .position = position_in(platform, device),
      .name = info_name(driver.clGetDeviceInfo, device, CL_DEVICE_NAME),
      .platform = info_name(driver.clGetPlatformInfo, platform, CL_PLATFORM_NAME)};
  add_location(device, record);
  capture::write(record);
}

}  // namespace

Device& known_device(cl_device_id handle) {
  if (handle == nullptr) return devices.unknown;
  while (auto* parent =
             info<cl_device_id>(driver.clGetDeviceInfo, handle, CL_DEVICE_PARENT_DEVICE)) {
    handle = parent;
  }
  Device* device = nullptr;
  {
    const Lock lock(devices.mutex);
    device = devices.by_handle.find_or_add(handle);
    if (device == nullptr) return devices.unknown;
    if (device->id != 0) return *device;
    device->id = ++devices.count;
  }
  describe(handle, device->id);
  return *device;
}

}  // namespace accelkit::opencl
