#include "base/build_id.h"

#include <link.h>

#include <algorithm>
#include <span>

namespace accelkit {
namespace {

std::string id_among_notes(const char* notes, size_t bytes) {
  const auto padded = [](size_t size) { return (size + 3) / 4 * 4; };
  for (const char* end = notes + bytes; notes + sizeof(ElfW(Nhdr)) <= end;) {
    const auto* note = reinterpret_cast<const ElfW(Nhdr)*>(notes);
    const char* contents = notes + sizeof *note + padded(note->n_namesz);
    if (note->n_type == NT_GNU_BUILD_ID) return {contents, note->n_descsz};
    notes = contents + padded(note->n_descsz);
  }
  return "";
}

int find_own_id(dl_phdr_info* object, size_t /*size*/, void* result) {
  const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
  const uintptr_t own_code = reinterpret_cast<uintptr_t>(&build_id) - object->dlpi_addr;
  const auto holds_own_code = [&](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD && own_code - segment.p_vaddr < segment.p_memsz;
  };
  if (std::ranges::none_of(segments, holds_own_code)) return 0;
  for (const ElfW(Phdr) & segment : segments) {
    if (segment.p_type != PT_NOTE) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
    const auto* notes = reinterpret_cast<const char*>(object->dlpi_addr + segment.p_vaddr);
    *static_cast<std::string*>(result) += id_among_notes(notes, segment.p_memsz);
  }
  return 1;
}

}  // namespace

std::string build_id() {
  std::string id;
  dl_iterate_phdr(find_own_id, &id);
  return id;
}

}  // namespace accelkit
