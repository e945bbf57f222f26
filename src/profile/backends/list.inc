// Every back end. Of those that see accesses, an earlier one is preferred.
ACCELKIT_BACKEND(cuda_backend)
ACCELKIT_BACKEND(opencl_backend)
ACCELKIT_BACKEND(rocm_backend)
ACCELKIT_BACKEND(msprof_backend)
ACCELKIT_BACKEND(nvc_backend)
ACCELKIT_BACKEND(nvbit_backend)
ACCELKIT_BACKEND(oclgrind_backend)
