#include "tune/verify/operands.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/units.h"

namespace accelkit::tune::verify {
namespace {

struct OpenFile {
  std::shared_ptr<const InputFile> file;
  std::optional<Storage> header;
};

OpenFile open_file(const std::string& path) {
  OpenFile opened{std::make_shared<InputFile>(path)};
  opened.header = read_npy_header(*opened.file);
  const std::string head = opened.file->head(256);
  const bool is_text =
      (path.ends_with(".txt") || path.ends_with(".csv")) && !head.empty() &&
      std::ranges::all_of(head, [](unsigned char c) { return isprint(c) != 0 || isspace(c) != 0; });
  if (is_text || head.starts_with("PK\3\4")) {
    throw Error("{}: it is {}; save the tensor with numpy.save, or as raw elements", path,
                is_text ? "text" : "a zip archive, as torch.save and numpy.savez write");
  }
  return opened;
}

// The header's type wins over the given one, except that bf16 is often saved as its bits, in 16-bit
// integers.
Tensor from_npy(const OpenFile& opened, std::optional<ElementType> type) {
  Storage storage = *opened.header;
  if (type == bf16 && storage.type.is_integer() && storage.type.bytes == 2) storage.type = bf16;
  return {opened.file, storage};
}

Tensor as_declared(const OpenFile& opened, std::optional<ElementType> type) {
  const std::string& path = opened.file->path();
  if (opened.header) {
    Tensor tensor = from_npy(opened, type);
    if (type && tensor.type() != *type)
      throw Error("{}: it holds {}, not {}", path, tensor.type().name(), type->name());
    return tensor;
  }
  if (!type) throw UsageError("{} is a raw file, so give its dtype", path);
  const uint64_t bytes = opened.file->size();
  if (bytes % type->bytes != 0)
    throw Error("{}: its {} bytes are no whole number of {} elements", path, bytes, type->name());
  return {opened.file, {*type, 0, bytes / type->bytes}};
}

Tensor open_output(const Files& files) {
  try {
    return as_declared(open_file(files.output), files.type);
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    throw WrongOutput("{}", error.what());
  }
}

// A raw file has the output's type, unless its size is that of a wider one.
Tensor like_output(const OpenFile& opened, const Tensor& output) {
  if (opened.header) return from_npy(opened, output.type());
  const uint64_t bytes = opened.file->size();
  const bool divides = output.count() > 0 && bytes % output.count() == 0;
  return as_declared(
      opened, widened(output.type(), divides ? bytes / output.count() : 0).value_or(output.type()));
}

// A flat tensor fits any shape, and axes of length one do not count.
bool fits(const Tensor& a, const Tensor& b) {
  Shape first = a.shape();
  Shape second = b.shape();
  std::erase(first, 1);
  std::erase(second, 1);
  return a.count() == b.count() && (first.size() < 2 || second.size() < 2 || first == second);
}

std::string describe(const Tensor& tensor) {
  if (tensor.shape().size() < 2) {
    const std::string one = tensor.type().name() + " element";
    return counted(static_cast<int64_t>(tensor.count()), one, one + "s");
  }
  return fmt::format("{} {} elements", fmt::join(tensor.shape(), " x "), tensor.type().name());
}

void require_both_real_or_complex(const Tensor& tensor, const Tensor& output) {
  if (tensor.type().is_complex() == output.type().is_complex()) return;
  throw WrongOutput("wrong type: {} has {}, and {} has {}", output.path(), describe(output),
                    tensor.path(), describe(tensor));
}

// Files that are all in Fortran order can be streamed as they are stored.
Operands in_fastest_order(Operands operands) {
  if (!operands.output.is_column_major() || !operands.golden.is_column_major() ||
      (operands.baseline && !operands.baseline->is_column_major()))
    return operands;
  operands.output = operands.output.transposed();
  operands.golden = operands.golden.transposed();
  if (operands.baseline) operands.baseline = operands.baseline->transposed();
  operands.are_transposed = true;
  return operands;
}

}  // namespace

Tensor open_tensor(const std::string& path, ElementType type) {
  return as_declared(open_file(path), type);
}

Operands open_operands(const Files& files) {
  // The golden and the baseline are opened first, so that a wrong output does not hide their
  // faults.
  const OpenFile golden = open_file(files.golden);
  const OpenFile baseline = files.baseline ? open_file(*files.baseline) : OpenFile();
  if (golden.header ? golden.header->count == 0 : golden.file->size() == 0)
    throw Error("{}: it is empty, so it proves nothing; make it again", files.golden);

  const Tensor output = open_output(files);
  Operands operands{output, files.golden_type ? as_declared(golden, files.golden_type)
                                              : like_output(golden, output)};
  operands.golden_type_is_guessed =
      !files.golden_type && !golden.header && operands.golden.type() != output.type();
  require_both_real_or_complex(operands.golden, output);
  if (!fits(output, operands.golden)) {
    throw WrongOutput("wrong size: {} has {}, and {} has {}", output.path(), describe(output),
                      files.golden, describe(operands.golden));
  }
  if (!files.baseline) return in_fastest_order(std::move(operands));

  operands.baseline = like_output(baseline, output);
  require_both_real_or_complex(*operands.baseline, output);
  if (!fits(*operands.baseline, operands.golden) && !operands.golden_type_is_guessed) {
    throw Error("{}: it has {}, and {} has {}; make the baseline from the same inputs",
                *files.baseline, describe(*operands.baseline), files.golden,
                describe(operands.golden));
  }
  if (!fits(*operands.baseline, output)) {
    throw WrongOutput("wrong size: {} has {}, and {} has {}", output.path(), describe(output),
                      *files.baseline, describe(*operands.baseline));
  }
  return in_fastest_order(std::move(operands));
}

}  // namespace accelkit::tune::verify
