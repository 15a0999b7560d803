"""`partial_fit` of the word2vec family, at a cost that follows the batch and not the model."""
