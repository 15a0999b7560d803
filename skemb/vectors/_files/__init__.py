"""Read and write the file formats of word vectors."""
