#include "tune/spec/kernel.h"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include "base/lists.h"
#include "base/text.h"
#include "tune/constraints/expression.h"
#include "tune/spec/placeholders.h"

namespace accelkit::tune {
namespace {

using Names = std::vector<std::string>;

Names names_in(const Names& expressions) {
  Names names;
  for (const std::string& text : expressions) {
    if (!text.empty()) append(names, names_in_expression(text));
  }
  return names;
}

Names names_in(const Contents& contents) {
  if (contents.kind == Contents::Kind::file) return placeholders_in({contents.text});
  if (contents.kind == Contents::Kind::random) return names_in(contents.range);
  Names names = names_in_expression(contents.text);
  std::erase(names, "i");
  return names;
}

std::string as_json(Names words) {
  for (std::string& word : words) word = json_string(word);
  return '[' + join(words, ",") + ']';
}

std::string description_of(const Contents& contents) {
  return fmt::format("{} {} {}", static_cast<int>(contents.kind), json_string(contents.text),
                     as_json(contents.range));
}

}  // namespace

std::vector<KernelFunction> Kernel::functions() const {
  return reference ? std::vector{tuned, *reference} : std::vector{tuned};
}

std::vector<std::string> Kernel::used_names() const {
  Names names;
  for (const KernelFunction& function : functions()) {
    append(names, placeholders_in({function.file, function.name}));
    append(names, placeholders_in(function.options));
    for (const Names& sizes : {function.global, function.local, Names{function.shared_memory}})
      append(names, names_in(sizes));
  }
  for (const Argument& argument : arguments) {
    append(names, names_in(Names{argument.value, argument.size}));
    append(names, names_in(argument.contents));
    if (argument.expected) append(names, names_in(*argument.expected));
  }
  for (const auto& [name, text] : macros) append(names, names_in_expression(text));
  return names;
}

std::vector<std::string> Kernel::data_files() const {
  Names files;
  for (const Argument& argument : arguments) {
    for (const Contents& contents : {argument.contents, argument.expected.value_or(Contents())}) {
      if (contents.kind == Contents::Kind::file) files.push_back(contents.text);
    }
  }
  return files;
}

std::string Kernel::description() const {
  std::string text = fmt::format("{} {} {}\n", static_cast<int>(language), json_string(device),
                                 platform.value_or(-1));
  for (const KernelFunction& function : functions()) {
    text += fmt::format("{} {} {} {} {} {}\n",
                        as_json({function.file, function.name, function.shared_memory}),
                        as_json(function.options), as_json(function.global), function.counts_groups,
                        as_json(function.local), fmt::join(function.arguments, ","));
  }
  for (const Argument& argument : arguments) {
    text +=
        fmt::format("{} {} {} {}\n", static_cast<int>(argument.role),
                    as_json({argument.name, argument.type.name(), argument.value, argument.size}),
                    description_of(argument.contents),
                    argument.expected ? description_of(*argument.expected) : "");
  }
  for (const auto& [name, expression] : macros) text += as_json({name, expression});
  return text;
}

}  // namespace accelkit::tune
