"""The exact search among dense vectors."""
