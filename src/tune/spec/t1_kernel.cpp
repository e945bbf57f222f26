#include "tune/spec/t1_kernel.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <numeric>
#include <utility>

#include "base/numbers.h"
#include "base/regex.h"
#include "base/text.h"
#include "tune/constraints/formula.h"

namespace accelkit::tune {
namespace {

namespace fs = std::filesystem;
using Role = Argument::Role;
using Words = std::vector<std::string>;

constexpr std::array axes{"X", "Y", "Z"};

std::string replaced(const std::string& text, const Regex& pattern,
                     const std::function<std::string(const Regex::Match&)>& replacement) {
  std::string result;
  const char* done = text.data();
  for (const Regex::Match& match : pattern.find_all(text)) {
    result.append(done, match.whole.data()).append(replacement(match));
    done = match.whole.data() + match.whole.size();
  }
  return result.append(done, text.data() + text.size());
}

// Returns the type of one lane, and the number of lanes. In T1, float16 is a vector of 16 floats.
std::pair<verify::ElementType, int> type_of(const JsonField& field) {
  const std::string name = field.word();
  if (name == "bool") return {verify::parse_element_type("uint8"), 1};
  for (const auto& [lane, type] :
       {std::pair{"half", verify::fp16}, {"float", verify::fp32}, {"double", verify::fp64}}) {
    for (const int lanes : {1, 2, 4, 8, 16}) {
      if (name == (lanes == 1 ? lane : fmt::format("{}{}", lane, lanes))) return {type, lanes};
    }
  }
  for (const char* bits : {"8", "16", "32", "64"}) {
    if (name == fmt::format("int{}", bits) || name == fmt::format("uint{}", bits))
      return {verify::parse_element_type(name), 1};
  }
  throw field.error(fmt::format("the type '{}' is not supported", name));
}

class KernelReader {
 public:
  KernelReader(const JsonField& table, Spec& spec) : table_(table), spec_(spec) {
    for (const JsonField& size : table.list_at("ProblemSize")) problem_size_.push_back(size.word());
  }

  Kernel read() && {
    read_function();
    read_device();
    if (problem_size_.empty()) {
      read_global_size();
    } else {
      read_grid_divisors();
    }
    for (const JsonField& argument : table_.list_at("Arguments")) read_argument(argument);
    if (std::ranges::none_of(kernel_.arguments, &Argument::is_verified))
      throw table_.error("none of its Arguments is a Vector that the kernel may write");
    for (const JsonField& reference : table_.list_at("ReferenceArguments"))
      read_reference(reference);
    kernel_.tuned.arguments.resize(kernel_.arguments.size());
    std::iota(kernel_.tuned.arguments.begin(), kernel_.tuned.arguments.end(), 0);
    return std::move(kernel_);
  }

 private:
  [[nodiscard]] const Parameter* parameter(std::string_view name) const {
    const auto found = std::ranges::find(spec_.parameters, name, &Parameter::name);
    return found == spec_.parameters.end() ? nullptr : &*found;
  }

  // Kernel Tuner's expressions may index ProblemSize, take a parameter's largest or smallest value,
  // and name a block size that is no parameter.
  [[nodiscard]] std::string translated(std::string text) const {
    constexpr Regex::Syntax syntax = Regex::Syntax::ecmascript;
    static const Regex problem(R"(\bProblemSize\b(?:\s*\[\s*(\d+)\s*\])?)", syntax);
    static const Regex extreme(R"(\b(?:max|min)\(\s*(\w+)\s*\))", syntax);
    static const Regex block(R"(\bblock_size_[xyz]\b)", syntax);
    text = replaced(text, problem, [&](const Regex::Match& match) {
      const int index = parse_count(match.first_group.value_or("0")).value_or(max_number);
      if (index >= std::ssize(problem_size_)) throw Error("there is no {}", match.whole);
      return '(' + problem_size_[index] + ')';
    });
    text = replaced(text, extreme, [&](const Regex::Match& match) {
      const Parameter* own = parameter(match.first_group.value_or(""));
      if (own == nullptr) return std::string(match.whole);
      return text_of(find_function(match.whole.substr(0, 3), 1)(own->values));
    });
    return replaced(text, block, [&](const Regex::Match& match) {
      if (parameter(match.whole) != nullptr) return std::string(match.whole);
      return std::string(match.whole.ends_with('x') ? "256" : "1");
    });
  }

  // The expression may use the parameters, and `more`.
  [[nodiscard]] std::string expression(const JsonField& field, std::string_view more = {}) const {
    const std::string word = field.word();
    try {
      std::string text = translated(word);
      for (const std::string& name : names_in_expression(text)) {
        if (parameter(name) == nullptr && name != more) throw Error("{} is no parameter", name);
      }
      return text;
    } catch (const Error& error) {
      throw field.error(error.what());
    }
  }

  // Kernel Tuner also looks in the folder above the file's.
  [[nodiscard]] std::string path(const JsonField& field) const {
    const fs::path name = field.word();
    for (const fs::path& candidate : {name, ".." / name, fs::absolute(name)}) {
      if (std::error_code ignored; fs::is_regular_file(spec_.folder / candidate, ignored))
        return literal(candidate);
    }
    throw field.error(fmt::format("there is no file {}", name.native()));
  }

  void read_function() {
    const JsonField language = table_.at("Language");
    if (language.word() != "OpenCL" && language.word() != "CUDA")
      throw language.error(
          fmt::format("only OpenCL and CUDA are supported, not {}", language.word()));
    kernel_.language =
        language.word() == "CUDA" ? Kernel::Language::cuda : Kernel::Language::opencl;
    KernelFunction& function = kernel_.tuned;
    function.name = literal(table_.at("KernelName").word());
    function.file = path(table_.at("KernelFile"));
    for (const JsonField& option : table_.list_at("CompilerOptions"))
      function.options.push_back(literal(option.word()));
    if (const auto bytes = table_.find("SharedMemory")) function.shared_memory = expression(*bytes);
    function.local = sizes(table_.at("LocalSize"));
    if (table_.find("SimulationInput"))
      spec_.cases.warnings.emplace_back("SimulationInput is ignored, and the kernel really runs");
  }

  void read_device() {
    const std::optional<JsonField> device = table_.find("Device");
    if (!device) return;
    kernel_.device = device->word_at("DeviceId", device->word_at("Name", ""));
    const std::optional<JsonField> platform = device->find("PlatformId");
    if (!platform) return;
    kernel_.platform = parse_count(platform->word());
    if (!kernel_.platform) throw platform->error("it must be a whole number");
  }

  [[nodiscard]] Words sizes(const JsonField& table) const {
    Words all{expression(table.at("X"))};
    for (const char* axis : {"Y", "Z"}) {
      const std::optional<JsonField> size = table.find(axis);
      all.push_back(size ? expression(*size) : "1");
    }
    while (all.size() > 1 && all.back() == "1") all.pop_back();
    return all;
  }

  void read_global_size() {
    const std::string type = table_.word_at("GlobalSizeType", table_.at("Language").word());
    if (type != "OpenCL" && type != "CUDA" && type != "Vulkan")
      throw table_.at("GlobalSizeType").error("it must be OpenCL, CUDA or Vulkan");
    kernel_.tuned.counts_groups = type != "OpenCL";
    kernel_.tuned.global = sizes(table_.at("GlobalSize"));
  }

  // With a ProblemSize, Kernel Tuner ignores GlobalSize, and defines some macros of its own.
  void read_grid_divisors() {
    KernelFunction& function = kernel_.tuned;
    const std::vector<JsonField> problem = table_.list_at("ProblemSize");
    if (problem.size() > axes.size())
      throw table_.at("ProblemSize").error("it has more than three sizes");
    function.counts_groups = true;
    kernel_.macros.emplace_back("kernel_tuner", "1");
    for (size_t i = 0; i < axes.size(); ++i) {
      const std::string local = i < function.local.size() ? function.local[i] : "1";
      Words divisors;
      for (const JsonField& divisor : table_.list_at(fmt::format("GridDiv{}", axes.at(i)).c_str()))
        divisors.push_back(expression(divisor));
      const std::string groups =
          i >= problem.size() ? "1"
                              : fmt::format("ceil(({}) / (({})))", expression(problem[i]),
                                            divisors.empty() ? local : join(divisors, ") * ("));
      if (i < problem.size()) function.global.push_back(groups);
      for (const auto& [stem, text] : {std::pair{"grid_size_", groups}, {"block_size_", local}}) {
        const std::string name = stem + folded(axes.at(i));
        if (parameter(name) == nullptr) kernel_.macros.emplace_back(name, text);
      }
    }
  }

  [[nodiscard]] Contents contents(const JsonField& table) const {
    const JsonField kind = table.at("FillType");
    if (kind.word() == "Constant")
      return {Contents::Kind::formula, expression(table.at("FillValue"))};
    if (kind.word() == "Generator")
      return {Contents::Kind::formula, expression(table.at("DataSource"), "i")};
    if (kind.word() == "BinaryRaw") return {Contents::Kind::file, path(table.at("DataSource"))};
    if (kind.word() != "Random") {
      throw kind.error(fmt::format(
          "only Constant, Random, Generator and BinaryRaw are supported, not {}", kind.word()));
    }
    // KTT draws numbers up to the FillValue. Kernel Tuner ignores it, and draws both signs.
    const std::optional<JsonField> bound = table.find("FillValue");
    if (!bound || !problem_size_.empty()) return {};
    return {.range = {"0", expression(*bound)}};
  }

  // Both tools fill an output before the first launch, so a kernel may rely on its contents.
  static Role role_of(const JsonField& table) {
    const JsonField memory = table.at("MemoryType");
    if (memory.word() == "Scalar") return Role::scalar;
    if (memory.word() == "Local") return Role::local;
    if (memory.word() == "Symbol") return Role::symbol;
    if (memory.word() != "Vector") throw memory.error("it must be Scalar, Vector, Local or Symbol");
    const std::string access = table.word_at("AccessType", "ReadWrite");
    if (access == "ReadOnly") return Role::input;
    if (access == "WriteOnly" || access == "ReadWrite") return Role::updated;
    throw table.at("AccessType").error("it must be ReadOnly, WriteOnly or ReadWrite");
  }

  void read_argument(const JsonField& table) {
    const auto [type, lanes] = type_of(table.at("Type"));
    const std::string name =
        table.word_at("Name", fmt::format("argument{}", kernel_.arguments.size() + 1));
    Argument argument{name_of_title(name), role_of(table), type};
    if (!is_name(argument.name) ||
        std::ranges::count(kernel_.arguments, argument.name, &Argument::name) > 0)
      throw table.error("its Name must start with a letter, and differ from the others");
    if (argument.role == Role::scalar) {
      if (lanes > 1) throw table.error("a Scalar of a vector type is not supported");
      argument.value = expression(table.at("FillValue"));
    } else {
      if (argument.role != Role::local) argument.contents = contents(table);
      if (argument.contents.kind != Contents::Kind::file || table.find("Size"))
        argument.size = fmt::format("int({}) * {}", expression(table.at("Size")), lanes);
    }
    kernel_.arguments.push_back(argument);
    // Kernel Tuner passes such an argument, and copies it to the symbol of its name too.
    if (table.word_at("MemType", "") == "Constant" && argument.role == Role::input &&
        kernel_.language == Kernel::Language::cuda) {
      argument.role = Role::symbol;
      kernel_.arguments.push_back(argument);
    }
  }

  void read_reference(const JsonField& table) {
    const JsonField target = table.at("TargetName");
    const auto output =
        std::ranges::find(kernel_.arguments, name_of_title(target.word()), &Argument::name);
    if (output == kernel_.arguments.end() || !output->is_verified())
      throw target.error("it names no argument that the kernel may write");
    output->expected = contents(table);
    if (output->expected->kind == Contents::Kind::random)
      throw table.error("a random result cannot be expected");
    const std::optional<JsonField> threshold = table.find("ValidationThreshold");
    if (!threshold) return;
    const std::string method = table.word_at("ValidationMethod", "SideBySideComparison");
    CheckSettings settings{{"output", output->name}};
    if (method == "SideBySideComparison") {
      settings.emplace_back("atol", threshold->word());
    } else if (method == "SideBySideRelativeComparison") {
      settings.emplace_back("rtol", threshold->word());
      settings.emplace_back("atol", "1e-4");  // KTT lets any difference below this pass.
    } else {
      throw table.at("ValidationMethod")
          .error("only SideBySideComparison and SideBySideRelativeComparison are supported");
    }
    // KTT holds integers to their exact values, whatever the threshold.
    if (!output->type.is_integer()) spec_.verifications.push_back({settings});
  }

  const JsonField& table_;
  Spec& spec_;
  Words problem_size_;
  Kernel kernel_;
};

}  // namespace

void read_t1_kernel(const JsonField& table, Spec& spec) {
  spec.kernel = KernelReader(table, spec).read();
}

}  // namespace accelkit::tune
