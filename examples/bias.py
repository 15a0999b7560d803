"""Vectors take on the associations of their text. Measure those before relying on them."""

from addresses import passages

from skemb import SkipGram
from skemb.evaluation import weat

model = SkipGram(n_jobs=-1, random_state=0).fit(passages()["text"])
effect_size, p_value = weat(
    model,
    targets_x=["executive", "management", "office", "business", "salary", "corporation"],
    targets_y=["home", "parents", "children", "family", "marriage", "relatives"],
    attributes_a=["he", "his", "him", "man", "himself"],
    attributes_b=["she", "her", "woman", "mother", "daughter"],
)
print(
    f"Career words lean male, and family words female: effect size {effect_size:.2f}, p = "
    f"{p_value:.3f}"
)
