"""The document vectors to try first."""
