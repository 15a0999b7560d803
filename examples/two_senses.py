"""A static model gives "bank" one vector; a contextual one gives it a vector in each sentence.

Needs the contextual extra, and downloads a model of 90 MB.
"""

from addresses import passages
from sklearn.metrics.pairwise import cosine_similarity

from skemb import BertEmbedder, SkipGram

SENTENCES = [
    "the bank raised its interest rate",
    "she paid the cheque into her bank",
    "willows grow on the bank of the river",
    "he fished from the muddy bank of the stream",
]

static = SkipGram(n_jobs=-1, random_state=0).fit(passages()["text"]).word_vectors_
print("Static neighbours of 'bank':", *[word for word, _ in static.most_similar("bank", k=6)])

found = BertEmbedder().fit(SENTENCES).embed_tokens(SENTENCES)
banks = [vectors[-1, words.index("bank")] for words, vectors in found]
print("Cosines between the four contextual vectors of 'bank'; static ones would all be 1:")
for sentence, cosines in zip(SENTENCES, cosine_similarity(banks), strict=True):
    print(*[f"{cosine:.2f}" for cosine in cosines], sentence)
