/* Heat spreading through a plate that is bent into a tube: the slow job of the tutorial. Each rank
 * owns a strip of columns, and needs the edges of its two neighbours. It knows nothing of accelkit.
 *
 * mpicc -O2 plate.c -o plate -lOpenCL
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <getopt.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { rows = 1024, columns = 512, steps = 64, most_halo = 64, group_size = 256 };

static const char* usage =
    "usage: plate [--pack] [--halo N] [--width N] [--out FILE]\n"
    "  --pack     gather the edges in one buffer, instead of copying them row by row\n"
    "  --halo N   exchange edges of N columns, every Nth step (1 to 64; 1)\n"
    "  --width N  of a work-group, which has 256 items (a power of two; 16)\n";

/* The top and bottom rows keep their temperatures. Each step spoils one more column of the halo. */
static const char* source =
    "kernel void diffuse(global const float* now, global float* next) {\n"
    "  size_t n = get_global_size(0);\n"
    "  size_t i = (get_global_id(1) + 1) * n + get_global_id(0);\n"
    "  next[i] = 0.25f * (now[i - 1] + now[i + 1] + now[i - n] + now[i + n]);\n"
    "}\n"
    "kernel void move_edges(global float* plate, global float* edges, uint pitch, uint halo,\n"
    "                       uint left, uint right, uint to_plate) {\n"
    "  size_t side = get_global_id(1), row = get_global_id(0);\n"
    "  plate += (row + 1) * pitch + (side == 0 ? left : right);\n"
    "  edges += (side * get_global_size(0) + row) * halo;\n"
    "  for (uint x = 0; x < halo; ++x)\n"
    "    if (to_plate) plate[x] = edges[x]; else edges[x] = plate[x];\n"
    "}\n";

struct Options {
  int pack;
  size_t halo;
  size_t width;
  const char* out;
};

/* A row is the left halo, our own columns, the right halo, and padding up to a whole work-group. */
struct Strip {
  struct Options options;
  int rank;
  int ranks;
  size_t pitch;
  cl_command_queue queue;
  cl_kernel diffuse;
  cl_kernel move_edges;
  cl_mem now;
  cl_mem next;
  cl_mem edges;
};

/* The left edge, row after row, and then the right one. */
typedef float Edges[2 * rows * most_halo];

enum Direction { to_host, to_device };

static void check(int error, const char* what) {
  if (error == 0) return;
  fprintf(stderr, "plate: %s failed with error %d\n", what, error);
  exit(1);
}

static struct Options read_options(int argc, char** argv) {
  static const struct option known[] = {{"pack", no_argument, NULL, 'p'},
                                        {"halo", required_argument, NULL, 'h'},
                                        {"width", required_argument, NULL, 'w'},
                                        {"out", required_argument, NULL, 'o'},
                                        {0}};
  struct Options options = {.halo = 1, .width = 16};
  int letter = 0;
  while ((letter = getopt_long(argc, argv, "", known, NULL)) != -1 && letter != '?') {
    if (letter == 'p') options.pack = 1;
    if (letter == 'h') options.halo = strtoul(optarg, NULL, 10);
    if (letter == 'w') options.width = strtoul(optarg, NULL, 10);
    if (letter == 'o') options.out = optarg;
  }
  if (letter == '?' || optind < argc || options.halo < 1 || options.halo > most_halo ||
      options.width < 1 || group_size % options.width != 0) {
    fputs(usage, stderr);
    exit(2);
  }
  return options;
}

/* Any pattern serves that differs from cell to cell, so that a stale edge shows in the result. */
static float* first_temperatures(const struct Strip* strip) {
  float* cells = calloc((rows + 2) * strip->pitch, sizeof *cells);
  check(cells == NULL, "allocating");
  const size_t around = (size_t)strip->ranks * columns;
  const size_t first = around + (size_t)strip->rank * columns - strip->options.halo;
  for (size_t y = 0; y < rows + 2; ++y) {
    for (size_t x = 0; x < strip->pitch; ++x)
      cells[y * strip->pitch + x] = (float)(((first + x) % around + y) % 101);
  }
  return cells;
}

static void set_up_device(struct Strip* strip) {
  cl_int error = CL_SUCCESS;
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  check(clGetPlatformIDs(1, &platform, NULL), "finding an OpenCL platform");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
  check(error, "making a context");
  strip->queue = clCreateCommandQueue(context, device, 0, &error);
  check(error, "making a queue");
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  check(clBuildProgram(program, 1, &device, "", NULL, NULL), "building the kernels");
  strip->diffuse = clCreateKernel(program, "diffuse", NULL);
  strip->move_edges = clCreateKernel(program, "move_edges", NULL);

  float* cells = first_temperatures(strip);
  const size_t bytes = (rows + 2) * strip->pitch * sizeof *cells;
  strip->now = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, cells, &error);
  check(error, "allocating on the device");
  strip->next = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, cells, &error);
  check(error, "allocating on the device");
  strip->edges = clCreateBuffer(context, 0, sizeof(Edges), NULL, &error);
  check(error, "allocating on the device");
  free(cells);
}

/* Queues a copy of `count` cells, from cell `first` of the buffer on. */
static void copy(const struct Strip* strip, enum Direction direction, cl_mem buffer, size_t first,
                 size_t count, float* host) {
  const size_t offset = first * sizeof *host;
  const size_t bytes = count * sizeof *host;
  check(direction == to_host ? clEnqueueReadBuffer(strip->queue, buffer, CL_FALSE, offset, bytes,
                                                   host, 0, NULL, NULL)
                             : clEnqueueWriteBuffer(strip->queue, buffer, CL_FALSE, offset, bytes,
                                                    host, 0, NULL, NULL),
        "copying");
}

/* The edges start at the columns `left` and `right`. */
static void copy_by_rows(const struct Strip* strip, enum Direction direction, size_t left,
                         size_t right, float* host) {
  const size_t halo = strip->options.halo;
  for (size_t row = 0; row < rows; ++row) {
    const size_t start = (row + 1) * strip->pitch;
    copy(strip, direction, strip->now, start + left, halo, host + row * halo);
    copy(strip, direction, strip->now, start + right, halo, host + (rows + row) * halo);
  }
}

static void copy_packed(const struct Strip* strip, enum Direction direction, size_t left,
                        size_t right, float* host) {
  const size_t halo = strip->options.halo;
  const cl_uint numbers[] = {strip->pitch, halo, left, right, direction == to_device};
  clSetKernelArg(strip->move_edges, 0, sizeof(cl_mem), &strip->now);
  clSetKernelArg(strip->move_edges, 1, sizeof(cl_mem), &strip->edges);
  for (int i = 0; i < 5; ++i)
    clSetKernelArg(strip->move_edges, 2 + i, sizeof(cl_uint), &numbers[i]);
  const size_t items[2] = {rows, 2};
  if (direction == to_device) copy(strip, direction, strip->edges, 0, halo * 2 * rows, host);
  check(
      clEnqueueNDRangeKernel(strip->queue, strip->move_edges, 2, NULL, items, NULL, 0, NULL, NULL),
      "launching");
  if (direction == to_host) copy(strip, direction, strip->edges, 0, halo * 2 * rows, host);
}

static void exchange_edges(const struct Strip* strip) {
  static Edges ours;
  static Edges theirs;
  const size_t halo = strip->options.halo;
  const int count = rows * halo;
  const int left = (strip->rank + strip->ranks - 1) % strip->ranks;
  const int right = (strip->rank + 1) % strip->ranks;
  (strip->options.pack ? copy_packed : copy_by_rows)(strip, to_host, halo, columns, ours);
  check(clFinish(strip->queue), "waiting");
  MPI_Sendrecv(ours, count, MPI_FLOAT, left, 0, theirs + count, count, MPI_FLOAT, right, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv(ours + count, count, MPI_FLOAT, right, 1, theirs, count, MPI_FLOAT, left, 1,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  (strip->options.pack ? copy_packed : copy_by_rows)(strip, to_device, 0, halo + columns, theirs);
}

static void diffuse(const struct Strip* strip) {
  const size_t items[2] = {strip->pitch, rows};
  const size_t group[2] = {strip->options.width, group_size / strip->options.width};
  clSetKernelArg(strip->diffuse, 0, sizeof(cl_mem), &strip->now);
  clSetKernelArg(strip->diffuse, 1, sizeof(cl_mem), &strip->next);
  check(clEnqueueNDRangeKernel(strip->queue, strip->diffuse, 2, NULL, items, group, 0, NULL, NULL),
        "launching");
}

/* Returns the seconds that it took. */
static double simulate(struct Strip* strip) {
  /* A kernel's first launch may compile it. The first step overwrites what these leave. */
  exchange_edges(strip);
  diffuse(strip);
  check(clFinish(strip->queue), "waiting");
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  for (size_t step = 0; step < steps; ++step) {
    if (step % strip->options.halo == 0) exchange_edges(strip);
    diffuse(strip);
    cl_mem old = strip->now;
    strip->now = strip->next;
    strip->next = old;
  }
  check(clFinish(strip->queue), "waiting");
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Wtime() - start;
}

/* Raw floats, strip after strip. */
static void save(const struct Strip* strip, const char* path) {
  static float own[rows * columns];
  for (size_t row = 0; row < rows; ++row)
    copy(strip, to_host, strip->now, (row + 1) * strip->pitch + strip->options.halo, columns,
         own + row * columns);
  check(clFinish(strip->queue), "waiting");
  float* all = calloc(strip->ranks, sizeof own);
  check(all == NULL, "allocating");
  MPI_Gather(own, rows * columns, MPI_FLOAT, all, rows * columns, MPI_FLOAT, 0, MPI_COMM_WORLD);
  if (strip->rank == 0) {
    FILE* file = fopen(path, "wb");
    if (file == NULL || fwrite(all, sizeof own * strip->ranks, 1, file) != 1 || fclose(file) != 0) {
      perror(path);
      exit(1);
    }
  }
  free(all);
}

int main(int argc, char** argv) {
  const struct Options options = read_options(argc, argv);
  const size_t groups = (columns + 2 * options.halo + options.width - 1) / options.width;
  struct Strip strip = {.options = options, .pitch = groups * options.width};
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &strip.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &strip.ranks);
  set_up_device(&strip);
  const double seconds = simulate(&strip);
  if (strip.rank == 0) printf("%d steps in %.1f ms\n", steps, seconds * 1e3);
  if (options.out != NULL) save(&strip, options.out);
  return MPI_Finalize();
}
