"""Score a fitted collection of documents against queries."""
