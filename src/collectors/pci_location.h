#pragma once

#include <cstdio>

#include "capture/writer.h"

namespace accelkit {

// Fills in the device's PCI address, and the CPUs that are near it.
inline void set_pci_location(capture::DeviceRecord& device, unsigned domain, unsigned bus,
                             unsigned slot, unsigned function) {
  char address[48];
  snprintf(address, sizeof address, "%04x:%02x:%02x.%x", domain, bus, slot, function);
  device.pci = capture::name_id(address);

  char path[128];
  snprintf(path, sizeof path, "/sys/bus/pci/devices/%s/local_cpulist", address);
  if (FILE* file = fopen(path, "re")) {
    char cpus[1024];
    if (fscanf(file, "%1023s", cpus) == 1) device.nearby_cpus = capture::name_id(cpus);
    fclose(file);
  }
}

}  // namespace accelkit
