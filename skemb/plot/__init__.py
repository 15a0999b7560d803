"""Pictures of vectors. Each function draws on the given `Axes`, or on a new one, and returns it."""

try:
    import matplotlib  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError('skemb.plot needs matplotlib: pip install "skemb[plot]"') from error

from skemb.plot._charts import attention_heatmap, loss_curve, similarity_heatmap
from skemb.plot._maps import analogy_arrows, document_map, word_map

__all__ = [
    "analogy_arrows",
    "attention_heatmap",
    "document_map",
    "loss_curve",
    "similarity_heatmap",
    "word_map",
]
