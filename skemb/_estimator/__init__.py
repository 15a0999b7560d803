"""The bases of the estimators, and how their fitted state is held and stored."""
