#include "collectors/mpi/weak_references.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <span>

#include "collectors/mpi/loaded_objects.h"

namespace accelkit::mpi {
namespace {

struct Reference {
  void** slot;
  const char* name;
  bool is_read_only;
  Reference* next;
};

struct Tables {
  const Elf64_Sym* symbols = nullptr;
  const char* names = nullptr;
  std::span<const Elf64_Rela> relocations;  // of data, and only those with a symbol
};

template <class Type>
Type* at(uintptr_t address) {
  return reinterpret_cast<Type*>(address);  // NOLINT(performance-no-int-to-ptr)
}

Tables tables_of(const dl_phdr_info& object) {
  uintptr_t values[DT_NUM]{};
  size_t relative_count = 0;
  for (const Elf64_Phdr& segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
    if (segment.p_type != PT_DYNAMIC) continue;
    const auto* entry = at<Elf64_Dyn>(object.dlpi_addr + segment.p_vaddr);
    for (; entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag > 0 && entry->d_tag < DT_NUM) values[entry->d_tag] = entry->d_un.d_val;
      if (entry->d_tag == DT_RELACOUNT) relative_count = entry->d_un.d_val;
    }
  }
  const size_t count = values[DT_RELASZ] / sizeof(Elf64_Rela);
  if (count <= relative_count) return {};
  // The loader makes these absolute only where the dynamic section is writable.
  const auto address = [&](int tag) {
    return values[tag] < object.dlpi_addr ? values[tag] + object.dlpi_addr : values[tag];
  };
  return {at<Elf64_Sym>(address(DT_SYMTAB)),
          at<char>(address(DT_STRTAB)),
          {at<Elf64_Rela>(address(DT_RELA)) + relative_count, count - relative_count}};
}

uintptr_t page_of(uintptr_t address) {
  return address - address % getpagesize();
}

// The loader protects the segment's whole pages only.
bool is_read_only(const dl_phdr_info& object, void** slot) {
  const Elf64_Phdr* segment = segment_at(object, PT_GNU_RELRO, slot);
  return segment != nullptr && reinterpret_cast<uintptr_t>(slot) <
                                   page_of(object.dlpi_addr + segment->p_vaddr + segment->p_memsz);
}

void add_references(const dl_phdr_info& object, Reference*& list) {
  const Tables tables = tables_of(object);
  for (const Elf64_Rela& relocation : tables.relocations) {
    const Elf64_Sym& symbol = tables.symbols[ELF64_R_SYM(relocation.r_info)];
    if (ELF64_ST_BIND(symbol.st_info) != STB_WEAK || symbol.st_shndx != SHN_UNDEF) continue;
    const std::string_view name = tables.names + symbol.st_name;
    if (!name.starts_with("MPI_") && !name.starts_with("PMPI_")) continue;
    auto* slot = at<void*>(object.dlpi_addr + relocation.r_offset);
    const Elf64_Phdr* segment = segment_at(object, PT_LOAD, slot);
    if (segment == nullptr || (segment->p_flags & PF_W) == 0) continue;
    auto* reference = static_cast<Reference*>(malloc(sizeof(Reference)));
    if (reference == nullptr) return;
    *reference = {slot, name.data(), is_read_only(object, slot), list};
    list = reference;
  }
}

void clear(const Reference& reference) {
  void* page = at<void>(page_of(reinterpret_cast<uintptr_t>(reference.slot)));
  if (reference.is_read_only && mprotect(page, 1, PROT_READ | PROT_WRITE) != 0) return;
  *reference.slot = nullptr;
  if (reference.is_read_only) mprotect(page, 1, PROT_READ);
}

bool is_ours(const void* address) {
  return path_at(address) == path_at(reinterpret_cast<void*>(is_ours));
}

}  // namespace

[[gnu::constructor]] void withdraw_from_weak_references() {
  Reference* list = nullptr;
  any_object([&](const dl_phdr_info& object) {
    add_references(object, list);
    return false;
  });
  while (Reference* reference = list) {
    if (is_ours(*reference->slot) && find_symbol(reference->name, reference->slot) == nullptr)
      clear(*reference);
    list = reference->next;
    free(reference);
  }
}

}  // namespace accelkit::mpi
