"""All the pairs of sparse rows that reach a threshold."""
