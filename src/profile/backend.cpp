#include "profile/backend.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/message.h"
#include "base/text.h"

namespace accelkit {
namespace {

constexpr std::array backends{
#define ACCELKIT_BACKEND(backend) &(backend),
#include "profile/backends/list.inc"
#undef ACCELKIT_BACKEND
};

std::string names_for(const Tool& tool) {
  std::vector<std::string> names;
  for (const Backend* backend : backends) {
    if (backend->sees_accesses || !tool.needs_accesses()) names.emplace_back(backend->name);
  }
  return join(names, ", ");
}

bool is_default(const Backend& backend, const Tool& tool) {
  return backend.sees_accesses == tool.needs_accesses() && backend.suits_machine != nullptr &&
         backend.suits_machine();
}

const Backend& named_backend(const std::string& name, const Tool& tool) {
  const Backend& backend = find_backend(name);
  if (tool.needs_accesses() && !backend.sees_accesses) {
    throw UsageError("-t {} needs each kernel's accesses, which -d {} cannot see; use one of {}",
                     tool.name, name, names_for(tool));
  }
  return backend;
}

const Backend& default_for_accesses(const Tool& tool, bool tell_choice) {
  for (const Backend* backend : backends) {
    if (!is_default(*backend, tool)) continue;
    if (tell_choice) tell(fmt::format("recording accesses with -d {}", backend->name));
    return *backend;
  }
  throw Error(
      "-t {} needs an NVIDIA GPU or, for an OpenCL program, Oclgrind; neither is here, as "
      "`accelkit doctor` shows",
      tool.name);
}

Recorder prepare_or_fail(const Backend& backend, const ProfileRequest& request) {
  try {
    return backend.prepare(request);
  } catch (const Error& problem) {
    throw Error("cannot record with {}: {}", backend.name, problem.what());
  }
}

}  // namespace

std::span<const Backend* const> all_backends() {
  return backends;
}

const Backend& find_backend(const std::string& name) {
  const auto* found = std::ranges::find(backends, name, &Backend::name);
  if (found == backends.end())
    throw UsageError("there is no back end '{}'; -d takes {}", name,
                     names_for(all_tools().front()));
  return **found;
}

Recorder recorder_for(const Collector& collector) {
  Recorder recorder;
  add_collector(collector, recorder.variables);
  return recorder;
}

std::vector<Recorder> choose_recorders(const ProfileRequest& request, bool tell_problems) {
  if (!request.backend.empty())
    return {prepare_or_fail(named_backend(request.backend, request.tool), request)};
  if (request.tool.needs_accesses())
    return {prepare_or_fail(default_for_accesses(request.tool, tell_problems), request)};

  std::vector<Recorder> recorders;
  for (const Backend* backend : backends) {
    if (!is_default(*backend, request.tool)) continue;
    try {
      recorders.push_back(backend->prepare(request));
    } catch (const Error& problem) {
      if (tell_problems) tell(fmt::format("{} is not recorded: {}", backend->name, problem.what()));
    }
  }
  return recorders;
}

}  // namespace accelkit
