import os

from hypothesis import settings

# Test processes run side by side, and PyTorch's idle threads would spin against each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("MPLBACKEND", "Agg")

# The first example of a property may have to compile a kernel.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
