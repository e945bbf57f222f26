#include "place/topology.h"

#include <cstdlib>
#include <memory>

#include "base/environment.h"
#include "base/error.h"
#include "base/file.h"
#include "place/hwloc_objects.h"
#include "place/live_devices.h"

namespace accelkit::place {
namespace {

using Topology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

// The largest real files have a few hundred kilobytes.
constexpr uint64_t max_file_bytes = 64 << 20;

// Sets a variable until it is destroyed. hwloc takes some settings only from the environment, and
// the program must not inherit them.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const char* value) : name_(name), before_(variable(name)) {
    setenv(name, value, 1);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() { before_ ? setenv(name_, before_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> before_;
};

Topology new_topology() {
  // hwloc's plugins load OpenCL, X11 and libxml2, which takes longer than all the rest.
  const ScopedVariable no_plugins("HWLOC_PLUGINS_PATH", "/dev/null");
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) < 0) throw Error("cannot start hwloc: {}", errno_text());

  hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  hwloc_topology_set_cache_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
  hwloc_topology_set_type_filter(topology, HWLOC_OBJ_L3CACHE, HWLOC_TYPE_FILTER_KEEP_ALL);
  return {topology, hwloc_topology_destroy};
}

Machine machine_of(const Topology& topology) {
  Machine machine{.cores = cores_in(topology.get())};
  restrict_to(machine, numbers_in(hwloc_topology_get_allowed_cpuset(topology.get())));
  return machine;
}

// Reads the file and removes a prologue and carriage returns, because hwloc's own parser accepts
// only what hwloc writes.
std::string read_xml(const std::string& path) {
  const InputFile file(path);
  if (file.size() > max_file_bytes)
    throw Error("{}: too large for a topology, which has at most {} MB", path,
                max_file_bytes >> 20);
  std::string xml = file.head(file.size());
  if (xml.starts_with("\xff\xfe") || xml.starts_with("\xfe\xff"))
    throw Error("{}: the file is UTF-16; save it as UTF-8", path);
  const size_t start = xml.find("<topology");
  if (start == std::string::npos)
    throw Error("{}: not an hwloc topology; write one with `lstopo node.xml`", path);
  xml.erase(0, start);
  if (xml.find('\r') != std::string::npos) std::erase(xml, '\r');
  if (xml.rfind("</topology>") == std::string::npos)
    throw Error("{}: the file is cut short; copy it again", path);
  return xml;
}

}  // namespace

Machine this_machine() {
  const Topology topology = new_topology();
  // The x86 component visits every CPU in turn, for details that Linux has given already.
  hwloc_topology_set_components(topology.get(), HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  if (hwloc_topology_load(topology.get()) < 0)
    throw Error("cannot read this machine's topology: {}", errno_text());
  Machine machine = machine_of(topology);
  add_live_devices(variable("HWLOC_FSROOT").value_or(""), machine);
  return machine;
}

Machine machine_in_file(const std::string& path) {
  const std::string xml = read_xml(path);
  // hwloc's own parser is forced, because before 2.10 it cannot read a buffer through a built-in
  // libxml2 2.12 or later.
  const ScopedVariable own_parser("HWLOC_LIBXML", "0");
  const Topology topology = new_topology();
  hwloc_topology_set_io_types_filter(topology.get(), HWLOC_TYPE_FILTER_KEEP_ALL);
  if (hwloc_topology_set_xmlbuffer(topology.get(), xml.c_str(), static_cast<int>(xml.size() + 1)) <
          0 ||
      hwloc_topology_load(topology.get()) < 0) {
    throw Error(
        "{}: {}", path,
        xml.starts_with("<topology version=\"3")
            ? "this is hwloc 3's format; write it with `lstopo --export-xml-flags v2 node.xml`"
            : "hwloc cannot read it; write it again with `lstopo node.xml`, and do not reformat "
              "it");
  }
  Machine machine = machine_of(topology);
  if (usable_cores(machine).empty()) throw Error("{}: it allows no CPU", path);
  add_described_devices(topology.get(), machine);
  return machine;
}

}  // namespace accelkit::place
