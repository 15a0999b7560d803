"""Models that learn vectors by gradient descent."""
