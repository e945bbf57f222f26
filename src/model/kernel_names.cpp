#include "model/kernel_names.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace accelkit {
namespace {

std::string_view without_last_group(std::string_view text, char opening, char closing) {
  if (!text.ends_with(closing)) return text;
  int depth = 0;
  for (size_t i = text.size(); i-- > 0;) {
    depth += static_cast<int>(text[i] == closing) - static_cast<int>(text[i] == opening);
    if (depth == 0) return text.substr(0, i);
  }
  return text;
}

}  // namespace

std::string_view qualified_name(std::string_view demangled) {
  return without_last_group(without_last_group(demangled, '(', ')'), '<', '>');
}

std::string base_name(std::string_view demangled) {
  const std::string_view name = qualified_name(demangled);
  return std::string(name.substr(name.find_last_of(": ") + 1));
}

std::string spell_kernel(const std::string& symbol, KernelSpelling spelling) {
  const bool is_demangled = symbol.ends_with(')') || symbol.ends_with('>');
  if (spelling == KernelSpelling::base && is_demangled) return base_name(symbol);
  if (spelling == KernelSpelling::mangled || !symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), free);
  if (!name) return symbol;
  return spelling == KernelSpelling::base ? base_name(name.get()) : name.get();
}

std::string_view without_call_ids(std::string_view range) {
  return range.substr(0, std::min(range.find(", seq = "), range.find(", op_id = ")));
}

}  // namespace accelkit
