// What the matmul and its data generator agree on: the problem, and how matrices are stored.
#pragma once

#include <bit>
#include <cstdint>
#include <fstream>
#include <map>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_half.h>

// A command line of NAME=VALUE words.
class Settings {
 public:
  Settings(int argc, char** argv) {
    for (const std::string word : std::span(argv, argc).subspan(1)) {
      const size_t equals = word.find('=');
      if (equals == std::string::npos) throw std::runtime_error("'" + word + "' is not NAME=VALUE");
      values_[word.substr(0, equals)] = word.substr(equals + 1);
    }
  }

  [[nodiscard]] const std::string& text(const std::string& name) const {
    if (!values_.contains(name)) throw std::runtime_error(name + "=VALUE is missing");
    return values_.at(name);
  }

  [[nodiscard]] size_t number(const std::string& name, size_t least, size_t most = 1 << 20) const {
    char* end = nullptr;
    const size_t value = std::strtoul(text(name).c_str(), &end, 10);
    if (text(name).empty() || *end != '\0' || value < least || value > most) {
      throw std::runtime_error(name + " must be from " + std::to_string(least) + " to " +
                               std::to_string(most));
    }
    return value;
  }

 private:
  std::map<std::string, std::string> values_;
};

// A matrix in memory is `lines()` lines of `length()` elements: its rows, or else its columns.
struct Layout {
  size_t rows;
  size_t columns;
  bool is_transposed;

  [[nodiscard]] size_t size() const { return rows * columns; }
  [[nodiscard]] size_t lines() const { return is_transposed ? columns : rows; }
  [[nodiscard]] size_t length() const { return is_transposed ? rows : columns; }
  [[nodiscard]] size_t index(size_t row, size_t column) const {
    return is_transposed ? column * rows + row : row * columns + column;
  }
};

struct Rows {
  size_t first;
  size_t end;

  [[nodiscard]] size_t count() const { return end - first; }
};

enum class Collective { allreduce, allgather, reduce_scatter };

// Each rank has its own A, of M x K, and all have the same B, of K x N.
struct Problem {
  Problem(const Settings& settings, size_t rank_count)
      : comm_type(settings.number("comm", 0, 5)),
        ranks(rank_count),
        is_bf16(settings.text("dtype") == "bf16"),
        a{settings.number("M", 1), settings.number("K", 1), settings.number("transA", 0, 1) == 1},
        b{a.columns, settings.number("N", 1), settings.number("transB", 0, 1) == 1} {
    if (!is_bf16 && settings.text("dtype") != "fp16")
      throw std::runtime_error("dtype must be fp16 or bf16");
    if (collective() == Collective::reduce_scatter && a.rows < ranks)
      throw std::runtime_error("M must be at least the number of ranks, so that each gets a row");
  }

  [[nodiscard]] Collective collective() const {
    if (comm_type == 0) return Collective::allreduce;
    return comm_type == 2 || comm_type == 3 ? Collective::reduce_scatter : Collective::allgather;
  }
  [[nodiscard]] bool is_padded() const { return comm_type == 3 || comm_type == 5; }
  [[nodiscard]] bool returns_gathered_a() const { return comm_type == 4; }

  // The number of A's that a rank multiplies. Their products are stacked.
  [[nodiscard]] size_t factors() const { return collective() == Collective::allgather ? ranks : 1; }

  // The rows of the result that a rank ends up with.
  [[nodiscard]] Rows rows_of(size_t rank) const {
    if (collective() != Collective::reduce_scatter) return {0, factors() * a.rows};
    return {a.rows * rank / ranks, a.rows * (rank + 1) / ranks};
  }

  // To nearest, and ties to even.
  [[nodiscard]] uint16_t narrow(float value) const {
    if (!is_bf16) return cl_half_from_float(value, CL_HALF_RTE);
    const auto bits = std::bit_cast<uint32_t>(value);
    return (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
  }
  [[nodiscard]] float widen(uint16_t bits) const {
    return is_bf16 ? std::bit_cast<float>(uint32_t{bits} << 16) : cl_half_to_float(bits);
  }

  size_t comm_type;
  size_t ranks;
  bool is_bf16;
  Layout a;
  Layout b;
};

inline std::string input_name(size_t rank, char matrix) {
  return "pe_" + std::to_string(rank) + '_' + matrix + ".bin";
}

template <class Element>
void write_file(const std::string& path, const std::vector<Element>& elements) {
  std::ofstream file(path, std::ios::binary);
  file.write(reinterpret_cast<const char*>(elements.data()), elements.size() * sizeof(Element));
  file.close();
  if (!file) throw std::runtime_error("cannot write " + path);
}
