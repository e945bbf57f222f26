// Writes the matmul's inputs and right answers. It needs neither MPI nor a device.
// usage: matmul_data comm=0..5 dtype=fp16|bf16 M= N= K= transA=0|1 transB=0|1 ranks= data=FOLDER
#include <algorithm>
#include <filesystem>
#include <iostream>
#include <random>
#include <thread>

#include "problem.h"

namespace {

namespace fs = std::filesystem;
using Matrix = std::vector<float>;  // row-major

// Standard normal values that the 16-bit type holds exactly.
Matrix make_input(const Problem& problem, Layout layout, std::mt19937& random,
                  const fs::path& path) {
  std::normal_distribution<float> normal;
  Matrix values(layout.size());
  std::vector<uint16_t> stored(layout.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const uint16_t bits = problem.narrow(normal(random));
    values[i] = problem.widen(bits);
    stored[layout.index(i / layout.columns, i % layout.columns)] = bits;
  }
  write_file(path, stored);
  return values;
}

// A band of rows shares each pass over B. Sums are doubles, so that the golden is the more exact.
void multiply_band(const Problem& problem, const Matrix& a, const Matrix& b, Rows band, Matrix& c) {
  const size_t n = problem.b.columns;
  const size_t depth = problem.a.columns;
  std::vector<double> sums(band.count() * n);
  for (size_t k = 0; k < depth; ++k) {
    for (size_t row = 0; row < band.count(); ++row) {
      const double factor = a[(band.first + row) * depth + k];
      for (size_t column = 0; column < n; ++column)
        sums[row * n + column] += factor * b[k * n + column];
    }
  }
  std::ranges::copy(sums, &c[band.first * n]);
}

Matrix multiply(const Problem& problem, const Matrix& a, const Matrix& b) {
  constexpr size_t band = 8;
  const size_t rows = problem.a.rows;
  const size_t workers = std::max(1U, std::thread::hardware_concurrency());
  Matrix c(rows * problem.b.columns);
  std::vector<std::jthread> threads;
  for (size_t worker = 0; worker < workers; ++worker) {
    threads.emplace_back([&, worker] {
      for (size_t row = worker * band; row < rows; row += workers * band)
        multiply_band(problem, a, b, {row, std::min(rows, row + band)}, c);
    });
  }
  threads.clear();
  return c;
}

struct Answers {
  Matrix golden;
  std::vector<uint16_t> baseline;  // from a library that rounds every product and sum to 16 bits
  Matrix gathered_a;
};

void add_product(const Problem& problem, const Matrix& product, Answers& answers) {
  const size_t start = problem.collective() == Collective::allgather ? answers.golden.size() : 0;
  answers.golden.resize(start + product.size());
  answers.baseline.resize(start + product.size());
  for (size_t i = 0; i < product.size(); ++i) {
    uint16_t& sum = answers.baseline[start + i];
    sum = problem.narrow(problem.widen(sum) + problem.widen(problem.narrow(product[i])));
    answers.golden[start + i] += product[i];
  }
}

void link_same(const fs::path& existing, const fs::path& path) {
  fs::remove(path);
  fs::create_symlink(existing.filename(), path);
}

// NAME.bin is the whole result. NAME_RANK.bin is that rank's part of it, and then the gathered A.
template <class Element>
void write_answer(const Problem& problem, const std::string& name,
                  const std::vector<Element>& whole, const std::vector<Element>& gathered_a) {
  write_file(name + ".bin", whole);
  for (size_t rank = 0; rank < problem.ranks; ++rank) {
    const std::string path = name + '_' + std::to_string(rank) + ".bin";
    if (rank > 0 && problem.collective() != Collective::reduce_scatter) {
      link_same(name + "_0.bin", path);
      continue;
    }
    const Rows rows = problem.rows_of(rank);
    std::vector<Element> own(whole.begin() + rows.first * problem.b.columns,
                             whole.begin() + rows.end * problem.b.columns);
    own.insert(own.end(), gathered_a.begin(), gathered_a.end());
    fs::remove(path);  // it may be a link from another problem
    write_file(path, own);
  }
}

void generate(const Problem& problem, const fs::path& folder) {
  fs::create_directories(folder);
  std::mt19937 random(1);
  const Matrix b = make_input(problem, problem.b, random, folder / input_name(0, 'b'));
  Answers answers;
  for (size_t rank = 0; rank < problem.ranks; ++rank) {
    if (rank > 0) link_same(input_name(0, 'b'), folder / input_name(rank, 'b'));
    const Matrix a = make_input(problem, problem.a, random, folder / input_name(rank, 'a'));
    add_product(problem, multiply(problem, a, b), answers);
    if (problem.returns_gathered_a())
      answers.gathered_a.insert(answers.gathered_a.end(), a.begin(), a.end());
  }
  std::vector<uint16_t> narrow_a;
  for (const float value : answers.gathered_a) narrow_a.push_back(problem.narrow(value));
  write_answer(problem, folder / "golden", answers.golden, answers.gathered_a);
  write_answer(problem, folder / "baseline", answers.baseline, narrow_a);
  if (problem.returns_gathered_a()) write_file(folder / "gather_a.bin", answers.gathered_a);
}

}  // namespace

int main(int argc, char** argv) try {
  const Settings settings(argc, argv);
  generate(Problem(settings, settings.number("ranks", 1)), settings.text("data"));
} catch (const std::exception& error) {
  std::cerr << "matmul_data: " << error.what() << '\n';
  return 1;
}
