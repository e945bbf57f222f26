#include "tune/spec/kernel_table.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <numeric>
#include <utility>

#include "base/lists.h"
#include "base/nearest_names.h"
#include "base/text.h"
#include "tune/spec/placeholders.h"
#include "tune/spec/toml_values.h"

namespace accelkit::tune {
namespace {

using toml_values::expression;
using toml_values::LineError;
using toml_values::Node;
using toml_values::read_table;
using toml_values::Readers;
using toml_values::word;
using toml_values::words;
using Role = Argument::Role;

template <class Choice>
Choice one_of(Node node, const std::map<std::string, Choice>& choices, const char* plural) {
  if (const auto found = choices.find(word(node)); found != choices.end()) return found->second;
  std::vector<std::string> names;
  for (const auto& [name, choice] : choices) names.push_back(name);
  throw Error("there is no '{}'; {}", word(node), suggestion(word(node), names, plural));
}

std::vector<std::string> expressions(Node node) {
  if (!node.is_array()) return {expression(node)};
  std::vector<std::string> all;
  for (Node element : *node.as_array()) all.push_back(expression(element));
  return all;
}

bool has(Node table, const char* key) {
  return table.as_table()->contains(key);
}

void refuse_together(Node table, std::initializer_list<const char*> keys) {
  std::vector<const char*> given(keys);
  std::erase_if(given, [&](const char* key) { return !has(table, key); });
  if (given.size() > 1) throw Error("give either {} or {}, not both", given[0], given[1]);
}

// Checks that the argument has the keys that its role needs, and none that would have no effect.
void check_keys_of(const Argument& argument, Node table) {
  if (!is_name(argument.name)) throw Error("it needs a name of letters, digits and underscores");
  if (!has(table, "dtype")) throw Error(R"({} needs a dtype, such as "fp32")", argument.name);
  refuse_together(table, {"value", "size"});
  refuse_together(table, {"value", "role"});
  refuse_together(table, {"value", "fill", "file", "random"});
  const bool has_contents = has(table, "fill") || has(table, "file") || has(table, "random");
  if (argument.role != Role::scalar && argument.size.empty() && !has(table, "file"))
    throw Error("{} needs a size or a file, or a value if it is a scalar", argument.name);
  if (argument.role == Role::output && has_contents) {
    throw Error(R"(the output {} is overwritten before each call. To give it contents, write )"
                R"(role = "updated")",
                argument.name);
  }
  if (argument.role == Role::local && has_contents)
    throw Error("{} is local memory, which cannot be given contents", argument.name);
  if (argument.expected && !argument.is_verified())
    throw Error(R"({} has an expected result, so its role must be "output" or "updated")",
                argument.name);
}

Argument read_argument(Node table) {
  Argument argument;
  const auto contents = [&](Contents::Kind kind, auto read) {
    return [&argument, kind, read](Node value) { argument.contents = {kind, read(value)}; };
  };
  read_table(
      table,
      {{"name", [&](Node value) { argument.name = word(value); }},
       {"dtype", [&](Node value) { argument.type = verify::parse_element_type(word(value)); }},
       {"value",
        [&](Node value) {
          argument.role = Role::scalar;
          argument.value =
              value.is_boolean() ? std::to_string(value.value_or(0)) : expression(value);
        }},
       {"size", [&](Node value) { argument.size = expression(value); }},
       {"role",
        [&](Node value) {
          argument.role = one_of<Role>(value,
                                       {{"input", Role::input},
                                        {"output", Role::output},
                                        {"updated", Role::updated},
                                        {"scratch", Role::scratch},
                                        {"local", Role::local},
                                        {"symbol", Role::symbol}},
                                       "roles");
        }},
       {"fill", contents(Contents::Kind::formula, expression)},
       {"file", contents(Contents::Kind::file, word)},
       {"random",
        [&](Node value) {
          argument.contents.range = expressions(value);
          if (argument.contents.range.size() != 2)
            throw Error("it must be two bounds, as in [0, 1]");
        }},
       {"expected", [&](Node value) { argument.expected = {Contents::Kind::file, word(value)}; }}});
  check_keys_of(argument, table);
  if (argument.role == Role::scratch && argument.contents.kind == Contents::Kind::random &&
      argument.contents.range.empty())
    argument.contents = {Contents::Kind::formula, "0"};
  return argument;
}

std::vector<Argument> read_arguments(Node node) {
  if (!node.is_array()) throw Error("write [[kernel.arguments]] before each argument");
  std::vector<Argument> all;
  for (Node table : *node.as_array()) {
    try {
      Argument argument = read_argument(table);
      if (std::ranges::count(all, argument.name, &Argument::name) > 0)
        throw Error("another argument is named {} too", argument.name);
      all.push_back(std::move(argument));
    } catch (const LineError&) {
      throw;
    } catch (const Error& error) {
      throw LineError("line {}, argument {}: {}", table.source().begin.line, all.size() + 1,
                      error.what());
    }
  }
  return all;
}

// Reads the keys that the tuned kernel and the reference share, and those of `more`.
void read_function(Node table, KernelFunction& function, const Readers& more) {
  const auto sizes = [](std::vector<std::string>& list) {
    return [&list](Node value) {
      list = expressions(value);
      if (list.empty() || list.size() > 3) throw Error("it must have one to three sizes");
    };
  };
  Readers readers{
      {"file", [&](Node value) { function.file = word(value); }},
      {"name", [&](Node value) { function.name = word(value); }},
      {"options", [&](Node value) { function.options = words(value); }},
      {"global", sizes(function.global)},
      {"local", sizes(function.local)},
      {"grid", sizes(function.global)},
      {"block", sizes(function.local)},
      {"shared_memory", [&](Node value) { function.shared_memory = expression(value); }}};
  append(readers, more);
  read_table(table, readers);
  refuse_together(table, {"global", "grid"});
  refuse_together(table, {"local", "block"});
  function.counts_groups = has(table, "grid");
  if (function.file.empty()) throw Error("it needs the file that has the kernel");
  if (function.name.empty()) throw Error("it needs the kernel's name");
  if (function.global.empty()) throw Error("it needs the launch's size, as global or as grid");
  if (function.counts_groups && function.local.empty()) throw Error("a grid needs a block");
}

KernelFunction read_reference(Node table, const Kernel& kernel) {
  KernelFunction reference{.file = kernel.tuned.file,
                           .options = kernel.tuned.options,
                           .arguments = kernel.tuned.arguments};
  const auto read_names = [&](Node value) {
    reference.arguments.clear();
    for (const std::string& name : words(value)) {
      const auto found = std::ranges::find(kernel.arguments, name, &Argument::name);
      if (found == kernel.arguments.end()) throw Error("no argument is named {}", name);
      reference.arguments.push_back(found - kernel.arguments.begin());
    }
  };
  try {
    read_function(table, reference, {{"arguments", read_names}});
  } catch (const LineError&) {
    throw;
  } catch (const Error& error) {
    throw LineError("line {}, reference: {}", table.source().begin.line, error.what());
  }
  return reference;
}

Kernel::Language language_of(const std::string& file) {
  const std::string ending = folded(std::filesystem::path(file).extension().native());
  if (ending == "cl" || ending == "opencl") return Kernel::Language::opencl;
  if (ending == "cu" || ending == "cuh") return Kernel::Language::cuda;
  throw Error(R"({} ends neither in .cl nor in .cu, so give language = "opencl" or "cuda")", file);
}

}  // namespace

Kernel read_kernel_table(const toml::node& table) {
  using Language = Kernel::Language;
  Kernel kernel;
  const toml::node* reference = nullptr;
  read_function(table, kernel.tuned,
                {{"language",
                  [&](Node value) {
                    kernel.language = one_of<Language>(
                        value, {{"opencl", Language::opencl}, {"cuda", Language::cuda}},
                        "languages");
                  }},
                 {"device", [&](Node value) { kernel.device = word(value); }},
                 {"arguments", [&](Node value) { kernel.arguments = read_arguments(value); }},
                 {"reference", [&](Node value) { reference = &value; }}});
  if (!has(table, "language")) kernel.language = language_of(kernel.tuned.file);
  kernel.tuned.arguments.resize(kernel.arguments.size());
  std::iota(kernel.tuned.arguments.begin(), kernel.tuned.arguments.end(), 0);
  if (reference != nullptr) kernel.reference = read_reference(*reference, kernel);
  return kernel;
}

}  // namespace accelkit::tune
