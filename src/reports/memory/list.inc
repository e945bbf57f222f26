// The reports on what kernels touched.
