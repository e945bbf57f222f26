// A tiled matmul that overlaps with a collective: while the device works on one stripe of rows, MPI
// moves another. It knows nothing of accelkit. docs/examples.md describes its settings.
#include <mpi.h>

#include <algorithm>
#include <filesystem>
#include <iostream>

#include "multiplier.h"

namespace {

struct Tiling {
  size_t stripe_rows;   // computed at a time
  size_t message_rows;  // sent at a time
};

std::vector<Rows> cut(Rows rows, size_t step) {
  std::vector<Rows> pieces;
  for (size_t row = rows.first; row < rows.end; row += step)
    pieces.push_back({row, std::min(rows.end, row + step)});
  return pieces;
}

void read_file(const std::filesystem::path& path, std::span<uint16_t> elements) {
  std::ifstream file(path, std::ios::binary);
  file.read(reinterpret_cast<char*>(elements.data()), elements.size_bytes());
  if (!file || file.peek() != EOF)
    throw std::runtime_error(path.string() +
                             " is missing or of another size; make it with matmul_data");
}

void wait_for_all(std::vector<MPI_Request>& requests) {
  for (MPI_Request& request : requests) MPI_Wait(&request, MPI_STATUS_IGNORE);
  requests.clear();
}

// One rank's part of the job.
struct Rank {
  const Problem& problem;
  size_t number;
  Tiling tiling;
  Multiplier multiplier;
  std::vector<uint16_t> a;  // one for each of the problem's factors
  std::vector<float> c;
  std::vector<float> sum;
  std::vector<MPI_Request> requests = {};

  // Rows of a transposed A are scattered in memory. The type's extent steps to the next rank's A.
  void start_gather(Rows rows) {
    const Layout layout = problem.a;
    MPI_Datatype piece{};
    MPI_Datatype spaced{};
    if (layout.is_transposed) {
      MPI_Type_vector(layout.lines(), rows.count(), layout.length(), MPI_UINT16_T, &piece);
    } else {
      MPI_Type_contiguous(rows.count() * layout.length(), MPI_UINT16_T, &piece);
    }
    MPI_Type_create_resized(piece, 0, layout.size() * sizeof(uint16_t), &spaced);
    MPI_Type_commit(&spaced);
    MPI_Iallgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, &a[layout.index(rows.first, 0)], 1, spaced,
                   MPI_COMM_WORLD, &requests.emplace_back());
    MPI_Type_free(&piece);
    MPI_Type_free(&spaced);
  }

  void gather_and_multiply(const std::vector<Rows>& stripes) {
    cl::Event done;
    for (const Rows stripe : stripes) {
      for (const Rows rows : cut(stripe, tiling.message_rows)) start_gather(rows);
      wait_for_all(requests);
      multiplier.upload(a, stripe);
      done = multiplier.multiply(stripe, c);
    }
    done.wait();
  }

  // Sums are exchanged in fp32, which MPI can add, and rounded once at the end.
  void reduce(Rows stripe) {
    const size_t n = problem.b.columns;
    std::vector<std::vector<int>> counts;  // MPI reads them until the end
    for (const Rows rows : cut(stripe, tiling.message_rows)) {
      if (problem.collective() == Collective::allreduce) {
        MPI_Iallreduce(&c[rows.first * n], &sum[rows.first * n], rows.count() * n, MPI_FLOAT,
                       MPI_SUM, MPI_COMM_WORLD, &requests.emplace_back());
        continue;
      }
      const auto clamp = [&](size_t row) { return std::clamp(row, rows.first, rows.end); };
      std::vector<int>& shares = counts.emplace_back();
      for (size_t rank = 0; rank < problem.ranks; ++rank) {
        const Rows owned = problem.rows_of(rank);
        shares.push_back((clamp(owned.end) - clamp(owned.first)) * n);
      }
      MPI_Ireduce_scatter(&c[rows.first * n], sum.data() + clamp(problem.rows_of(number).first) * n,
                          shares.data(), MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD,
                          &requests.emplace_back());
    }
    wait_for_all(requests);
  }

  void multiply_and_reduce(const std::vector<Rows>& stripes) {
    std::vector<cl::Event> done;
    for (const Rows stripe : stripes) {
      multiplier.upload(a, stripe);
      done.push_back(multiplier.multiply(stripe, c));
    }
    for (size_t i = 0; i < stripes.size(); ++i) {
      done[i].wait();
      reduce(stripes[i]);
    }
  }

  // Returns the seconds that it took.
  double run() {
    const std::vector<Rows> stripes = cut({0, problem.a.rows}, tiling.stripe_rows);
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    if (problem.collective() == Collective::allgather) {
      gather_and_multiply(stripes);
    } else {
      multiply_and_reduce(stripes);
    }
    return MPI_Wtime() - start;
  }

  [[nodiscard]] std::vector<uint16_t> output() const {
    const std::vector<float>& result = problem.collective() == Collective::allgather ? c : sum;
    const Rows rows = problem.rows_of(number);
    std::vector<uint16_t> elements;
    for (size_t i = rows.first * problem.b.columns; i < rows.end * problem.b.columns; ++i)
      elements.push_back(problem.narrow(result[i]));
    if (!problem.returns_gathered_a()) return elements;
    const Layout layout = problem.a;
    for (size_t row = 0; row < problem.ranks * layout.rows; ++row) {
      for (size_t k = 0; k < layout.columns; ++k)
        elements.push_back(
            a[row / layout.rows * layout.size() + layout.index(row % layout.rows, k)]);
    }
    return elements;
  }
};

void run_rank(const Settings& settings, size_t number, size_t ranks) {
  const Problem problem(settings, ranks);
  const std::filesystem::path data = settings.text("data");
  const size_t m0 = settings.number("m0", 4, 8192);
  const size_t results = problem.factors() * problem.a.rows * problem.b.columns;
  std::vector<uint16_t> b(problem.b.size());
  read_file(data / input_name(number, 'b'), b);
  Rank rank{problem,
            number,
            {m0 * settings.number("commInterval", 1), settings.number("commTileM", 1)},
            Multiplier(problem, settings.number("device", 0), m0, b),
            std::vector<uint16_t>(problem.factors() * problem.a.size()),
            std::vector<float>(results),
            std::vector<float>(problem.collective() == Collective::allgather ? 0 : results)};
  const size_t own_a = number % problem.factors() * problem.a.size();
  read_file(data / input_name(number, 'a'), std::span(rank.a).subspan(own_a, problem.a.size()));

  for (size_t i = settings.number("warmup", 0); i > 0; --i) rank.run();
  const size_t cycles = settings.number("cycles", 1);
  double seconds = 0;
  for (size_t i = 0; i < cycles; ++i) seconds += rank.run() / static_cast<double>(cycles);
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  write_file(settings.text("out") + "/output_" + std::to_string(number) + ".bin", rank.output());
  if (number == 0) std::cout << "time_us=" << seconds * 1e6 << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  try {
    run_rank(Settings(argc, argv), rank, ranks);
    return MPI_Finalize();
  } catch (const cl::Error& error) {
    std::cerr << "matmul: " << error.what() << " failed with OpenCL error " << error.err() << '\n';
  } catch (const std::exception& error) {
    std::cerr << "matmul: " << error.what() << '\n';
  }
  return MPI_Abort(MPI_COMM_WORLD, 1);
}
