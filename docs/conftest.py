from importlib.util import find_spec

collect_ignore = ["conf.py"] + ["contextual.md"] * (find_spec("torch") is None)
