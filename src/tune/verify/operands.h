// Opens the files of a comparison, and works out the types of the raw ones.
#pragma once

#include <optional>
#include <string>

#include "base/error.h"
#include "tune/verify/tensor.h"

namespace accelkit::tune::verify {

struct Files {
  std::string output;
  std::string golden;
  std::optional<std::string> baseline;
  std::optional<ElementType> type;
  std::optional<ElementType> golden_type;
};

// All three tensors have the same number of elements, which is not zero.
struct Operands {
  Tensor output;
  Tensor golden;
  std::optional<Tensor> baseline = {};
  // Whether the files' sizes made the golden's type a wider one than the output's.
  bool golden_type_is_guessed = false;
  bool are_transposed = false;  // The tensors are transposed if all the files are in Fortran order.
};

// The output is missing, damaged, or of the wrong size, shape or type.
class WrongOutput : public Error {
 public:
  using Error::Error;
};

// Opens a raw or .npy file that must hold this type. Throws Error.
Tensor open_tensor(const std::string& path, ElementType type);

// Throws WrongOutput, UsageError, and Error for a golden or baseline that cannot be used.
Operands open_operands(const Files& files);

}  // namespace accelkit::tune::verify
