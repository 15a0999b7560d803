"""The progress bar that `verbose` shows."""

from tqdm import tqdm


class ProgressBar(tqdm):
    monitor_interval = 0  # its monitor thread would outlive the call
