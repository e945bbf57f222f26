add_collector(nvtx)
