add_program(accesses.c OpenCL::OpenCL)
