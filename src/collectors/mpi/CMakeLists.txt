add_collector(mpi)
