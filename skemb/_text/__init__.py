"""From documents to tokens, a vocabulary and an encoded corpus."""
