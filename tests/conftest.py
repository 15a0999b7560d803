from hypothesis import settings

# The first example of a property may have to compile a kernel.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
