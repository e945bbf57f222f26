// C = A * B, for row-major matrices of M x K and K x N. Each work-item computes a block of ROWS x WIDTH
// elements, and keeps each of its rows in a vector. `accelkit tune gemm.toml` defines the names in
// capitals.
#if WIDTH == 4
typedef float4 row;
#define load_row vload4
#define store_row vstore4
#elif WIDTH == 8
typedef float8 row;
#define load_row vload8
#define store_row vstore8
#else
typedef float16 row;
#define load_row vload16
#define store_row vstore16
#endif

kernel void gemm(global float* c, global const float* a, global const float* b, int n, int k) {
  const int left = get_global_id(0) * WIDTH;
  const int top = get_global_id(1) * ROWS;
  row sums[ROWS];
  for (int y = 0; y < ROWS; ++y) sums[y] = 0;
#pragma unroll UNROLL
  for (int i = 0; i < k; ++i) {
    const row factors = load_row(0, b + i * n + left);
#pragma unroll
    for (int y = 0; y < ROWS; ++y) sums[y] += a[(top + y) * k + i] * factors;
  }
  for (int y = 0; y < ROWS; ++y) store_row(sums[y], 0, c + (top + y) * n + left);
}

// This kernel is too plain to be wrong, so every configuration is compared with it.
kernel void plain_gemm(global float* c, global const float* a, global const float* b, int n, int k) {
  const int x = get_global_id(0);
  const int y = get_global_id(1);
  float sum = 0;
  for (int i = 0; i < k; ++i) sum += a[y * k + i] * b[i * n + x];
  c[y * n + x] = sum;
}
