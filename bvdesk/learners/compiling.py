"""Says which kernels this process is compiling, without the slow import of numba."""

being_compiled: set[str] = set()
