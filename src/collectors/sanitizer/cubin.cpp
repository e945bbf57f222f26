#include "collectors/sanitizer/cubin.h"

#include <elf.h>

#include <tuple>

#include "capture/access_counting.h"
#include "collectors/sanitizer/byte_reader.h"
#include "collectors/sanitizer/line_table.h"

namespace accelkit::sanitizer {
namespace {

constexpr uint8_t kernel_flag = 0x10;  // in a symbol's st_other

// From sm_70 on, an instruction has 16 bytes, and its low 9 bits name its operation. NVIDIA does
// not publish them: these are what nvdisasm shows, and the tests check them against nvcc's output.
constexpr size_t instruction_bytes = 16;
constexpr uint16_t operation_bits = 0x1ff;

constexpr Routes route_of(uint16_t operation) {
  const auto is = [&](int first, int last) { return operation >= first && operation <= last; };
  if (is(0x1ae, 0x1ae)) return async_copies;  // LDGSTS
  if (is(0x1ba, 0x1bb)) return bulk_copies;   // UBLKCP, UBLKRED
  const bool is_hidden = is(0x160, 0x16e) ||  // TEX to TXD
                         is(0x194, 0x1a0) ||  // SUATOM to SURED
                         is(0x1a4, 0x1a4) ||  // LDGMC
                         is(0x1b4, 0x1b6);    // UTMALDG, UTMASTG, UTMAREDG
  return is_hidden ? hidden_routes : 0;
}

Routes routes_in(std::string_view code) {
  Routes routes = 0;
  for (size_t offset = 0; offset < code.size(); offset += instruction_bytes)
    routes |= route_of(ByteReader(code, offset).read<uint16_t>() & operation_bits);
  return routes;
}

uint64_t digest_of(std::string_view name) {
  return capture::digest_of(name.data(), name.size());
}

struct Relocation {
  uint64_t field;
  uint32_t section;
  uint64_t offset;
};

}  // namespace

class Cubin::Elf {
 public:
  explicit Elf(std::string_view image)
      : image_(image), header_(ByteReader(image).read<Elf64_Ehdr>()) {
    if (!image.starts_with(ELFMAG) || header_.e_machine != EM_CUDA ||
        header_.e_ident[EI_CLASS] != ELFCLASS64) {
      return;
    }
    headers_ = ByteReader(image, header_.e_shoff).take(header_.e_shnum * sizeof(Elf64_Shdr));
    const Elf64_Shdr table = section_named(".symtab");
    symbols_ = contents(table);
    symbol_names_ = contents(section(table.sh_link));
  }

  [[nodiscard]] Elf64_Shdr section(uint64_t index) const {
    return ByteReader(headers_, index * sizeof(Elf64_Shdr)).read<Elf64_Shdr>();
  }

  // An empty one if there is none.
  [[nodiscard]] Elf64_Shdr section_named(std::string_view name) const {
    const std::string_view names = contents(section(header_.e_shstrndx));
    for (ByteReader headers(headers_); !headers.at_end();) {
      const auto header = headers.read<Elf64_Shdr>();
      if (ByteReader(names, header.sh_name).text() == name) return header;
    }
    return {};
  }

  [[nodiscard]] std::string_view contents(const Elf64_Shdr& header) const {
    return ByteReader(image_, header.sh_offset).take(header.sh_size);
  }

  [[nodiscard]] size_t symbol_count() const { return symbols_.size() / sizeof(Elf64_Sym); }

  [[nodiscard]] Elf64_Sym symbol(uint64_t index) const {
    return ByteReader(symbols_, index * sizeof(Elf64_Sym)).read<Elf64_Sym>();
  }

  [[nodiscard]] std::string_view name_of(const Elf64_Sym& symbol) const {
    return ByteReader(symbol_names_, symbol.st_name).text();
  }

  bool add_relocations(std::string_view name, Array<Relocation>& relocations) const {
    const Elf64_Shdr header = section_named(name);
    for (ByteReader table(contents(header)); !table.at_end();) {
      const auto entry = table.read<Elf64_Rel>();
      const uint64_t addend = header.sh_type == SHT_RELA ? table.read<uint64_t>() : 0;
      const Elf64_Sym target = symbol(ELF64_R_SYM(entry.r_info));
      if (!relocations.add({entry.r_offset, target.st_shndx, target.st_value + addend}))
        return false;
    }
    return true;
  }

 private:
  std::string_view image_;
  Elf64_Ehdr header_;
  std::string_view headers_;
  std::string_view symbols_;
  std::string_view symbol_names_;
};

void Cubin::read(std::string_view image, capture::NameId (*name_id)(std::string_view)) {
  const Elf elf(image);
  read_kernels(elf);
  read_lines(elf, name_id);
}

// A function is in its caller's section unless it was compiled apart. Then any kernel may call it.
void Cubin::read_kernels(const Elf& elf) {
  Routes shared_routes = 0;
  for (size_t index = 0; index < elf.symbol_count(); ++index) {
    const Elf64_Sym symbol = elf.symbol(index);
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_value != 0) continue;
    const std::string_view code = elf.contents(elf.section(symbol.st_shndx));
    if ((symbol.st_other & kernel_flag) == 0) {
      shared_routes |= routes_in(code);
    } else if (!code.empty() &&
               !kernels_.add({digest_of(elf.name_of(symbol)), symbol.st_shndx, routes_in(code)})) {
      return kernels_.clear();
    }
  }
  for (Kernel& kernel : kernels_) kernel.routes |= shared_routes;
  std::ranges::sort(kernels_, {}, &Kernel::name_digest);
}

void Cubin::read_lines(const Elf& elf, capture::NameId (*name_id)(std::string_view)) {
  Array<LineRow> rows;
  read_line_table(elf.contents(elf.section_named(".debug_line")), rows);
  Array<Relocation> relocations;
  if (rows.empty() || !elf.add_relocations(".rel.debug_line", relocations) ||
      !elf.add_relocations(".rela.debug_line", relocations)) {
    return;
  }
  std::ranges::sort(relocations, {}, &Relocation::field);
  for (const LineRow& row : rows) {
    const Relocation* start =
        std::ranges::lower_bound(relocations, row.start_field, {}, &Relocation::field);
    if (start == relocations.end() || start->field != row.start_field) continue;
    // The end of one sequence gives way to the start of the next.
    const size_t order = row.file.empty() ? 0 : lines_.size() + 1;
    if (!lines_.add(
            {start->section, start->offset + row.offset, order, {name_id(row.file), row.line}}))
      return lines_.clear();
  }
  std::ranges::sort(lines_, {}, [](const Line& line) {
    return std::tuple(line.section, line.offset, line.order);
  });
}

const Kernel* Cubin::find(std::string_view name) const {
  const uint64_t digest = digest_of(name);
  const Kernel* kernel = std::ranges::lower_bound(kernels_, digest, {}, &Kernel::name_digest);
  return kernel != kernels_.end() && kernel->name_digest == digest ? kernel : nullptr;
}

SourceLine Cubin::line_at(const Kernel& kernel, uint64_t offset) const {
  const Line* next = std::ranges::upper_bound(
      lines_, std::pair(kernel.section, offset), {},
      [](const Line& line) { return std::pair(line.section, line.offset); });
  return next != lines_.begin() && next[-1].section == kernel.section ? next[-1].source
                                                                      : SourceLine{};
}

}  // namespace accelkit::sanitizer
