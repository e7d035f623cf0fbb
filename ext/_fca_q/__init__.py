"""The compiled kernels of fca-q. Private: use `fca_q`."""
