"""Word vectors, nearest neighbours, and pooling words into documents."""
