"""Negative sampling: the trainer of the word2vec family, and its kernels."""
