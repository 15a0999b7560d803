"""LSA fitted on texts joined to their translations finds English texts for French queries."""

from sklearn.frozen import FrozenEstimator

from skemb import LSA, CosineRanker

# Written for this example. With a real parallel corpus, the default n_components suits.
PAIRS = [
    ("the cat drinks milk", "le chat boit du lait"),
    ("the dog drinks water", "le chien boit de l'eau"),
    ("the cat sleeps in the garden", "le chat dort dans le jardin"),
    ("the child eats bread", "l'enfant mange du pain"),
    ("the dog eats an apple", "le chien mange une pomme"),
    ("the child plays in the garden", "l'enfant joue dans le jardin"),
    ("the train leaves the city", "le train quitte la ville"),
    ("the boat leaves the harbour", "le bateau quitte le port"),
    ("the train arrives tonight", "le train arrive ce soir"),
    ("the city sleeps tonight", "la ville dort ce soir"),
]
ENGLISH = ["a dog sleeps in the garden", "a child drinks milk", "a boat arrives tonight"]
FRENCH = ["un enfant boit du lait", "un bateau arrive ce soir", "un chien dort dans le jardin"]

space = LSA().fit(f"{english} {french}" for english, french in PAIRS)
ranker = CosineRanker(FrozenEstimator(space)).fit(ENGLISH)
for query, [score], [best] in zip(FRENCH, *ranker.search(FRENCH, k=1), strict=True):
    print(f"{query:30} {score:.2f}  {ENGLISH[best]}")
