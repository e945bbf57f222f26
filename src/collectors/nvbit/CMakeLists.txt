add_collector(nvbit)
