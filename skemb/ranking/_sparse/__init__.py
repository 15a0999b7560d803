"""The inverted index behind every ranker of terms or sparse vectors."""
