"""Models built from counts of terms in documents and of words in windows."""
