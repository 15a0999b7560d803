"""The trainer of the word2vec family: its architectures, losses, threads and kernels."""
