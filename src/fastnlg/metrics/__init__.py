"""The metrics that run on kernels, a file each."""
