"""What the kernels stand on: compiler options, SIMD, random numbers and threads."""
