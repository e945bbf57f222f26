// A spec's [kernel], which docs/kernels.md describes. Sizes and values are expressions over the
// parameters, the derived values and the cases' columns. Paths, names and options have
// placeholders.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/environment.h"
#include "tune/verify/element_type.h"

namespace accelkit::tune {

// Says what a buffer holds.
struct Contents {
  enum class Kind { random, formula, file };

  Kind kind = Kind::random;
  std::string text = {};  // This is a path, or an expression that may use the element's index `i`.
  std::vector<std::string> range = {};  // Random numbers may have a lower and an upper bound.
};

struct Argument {
  enum class Role { scalar, input, output, updated, scratch, local, symbol };

  std::string name;
  Role role = Role::input;
  verify::ElementType type = verify::fp32;
  std::string value = {};  // Only a scalar has a value.
  std::string size = {};   // It counts elements, and is empty if a file gives it.
  Contents contents = {};
  std::optional<Contents> expected = {};

  [[nodiscard]] bool is_verified() const { return role == Role::output || role == Role::updated; }
};

// A kernel function, and how it is built and launched.
struct KernelFunction {
  std::string file;
  std::string name;
  std::vector<std::string> options = {};
  std::vector<std::string> global = {};
  bool counts_groups = false;  // Whether `global` is CUDA's grid, or else counts work-items.
  std::vector<std::string> local = {};  // If it is empty, the OpenCL driver chooses.
  std::string shared_memory = "0";
  std::vector<size_t> arguments = {};  // These are indexes into the kernel's arguments.
};

struct Kernel {
  enum class Language { opencl, cuda };

  Language language = Language::opencl;
  std::string device = {};           // This is a number, or a part of a name.
  std::optional<int> platform = {};  // With a platform, the number counts only its devices.
  KernelFunction tuned;
  std::optional<KernelFunction> reference = {};
  std::vector<Argument> arguments = {};
  Variables macros = {};  // Each is a name with its expression, and is defined like a parameter.

  [[nodiscard]] std::vector<KernelFunction> functions() const;

  // Returns the names in all expressions and placeholders.
  [[nodiscard]] std::vector<std::string> used_names() const;

  [[nodiscard]] std::vector<std::string> data_files() const;

  // Returns a text that changes with every member, and is the same in every release.
  [[nodiscard]] std::string description() const;
};

}  // namespace accelkit::tune
