// The text of the messages between tune and a persistent program. docs/persistent.md defines it.
#pragma once

#include <optional>

#include "tune/spec/shapes.h"
#include "tune/spec/spec.h"
#include "tune/trials/trial.h"

namespace accelkit::tune::protocol {

// Returns the lines that give one rank its configuration, its case and its settings. Throws Error
// for a value that a line cannot hold.
std::string configuration(const Spec& spec, const Shapes& shapes, const Bindings& bindings);

// Returns the reason if the answer is a failure.
std::optional<std::string> failure_in(const std::string& answer);

// The functions below throw Error, with the answer, if it is not the one that they expect.
[[noreturn]] void refuse(std::string_view answer, std::string_view expected);

void expect_hello(const std::string& answer);
void expect_ready(const std::string& answer);

struct Values {
  Quantity quantity;
  std::vector<double> numbers;
};

Values parse_values(const std::string& answer, size_t calls);

struct Output {
  std::string name;
  std::string dtype;
};

std::vector<Output> parse_saved(const std::string& answer);

}  // namespace accelkit::tune::protocol
