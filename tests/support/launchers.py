"""Settings under which Open MPI and MPICH start any number of ranks on a small, busy host."""


def use_this_host_only(monkeypatch):
    for name, value in {
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "OMPI_MCA_hwloc_base_binding_policy": "none",
        "OMPI_MCA_mpi_yield_when_idle": "1",
        "OMPI_MCA_pml": "ob1",
        "OMPI_MCA_btl": "self,vader",
        "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
        "OMPI_MCA_topo": "basic",  # treematch hangs in MPI_Dist_graph_create, unprofiled too
        "UCX_TLS": "self,posix",
    }.items():
        monkeypatch.setenv(name, value)
