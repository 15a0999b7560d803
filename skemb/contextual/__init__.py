"""Vectors for words in context. PyTorch is imported only when these are used."""
