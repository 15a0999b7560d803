"""Cluster passages in LSA's space, and name each cluster by its terms."""

from addresses import passages
from sklearn.cluster import KMeans

from skemb import LSA

table = passages()
model = LSA(stop_words="english", min_df=5)
rows = model.fit_transform(table["text"])
print(f"100 components explain {model.explained_variance_ratio_.sum():.0%} of the variance.")
for number, terms in enumerate(model.top_terms(k=6)[:4]):
    print(f"Component {number}:", *[term for term, _ in terms])

clusters = KMeans(10, n_init=3, random_state=0).fit(rows)
for number, centre in enumerate(clusters.cluster_centers_):
    era = table["era"][clusters.labels_ == number].mode()[0]
    terms = [term for term, _ in model.word_vectors_.most_similar(centre, k=6)]
    print(f"Mostly {era:>10}:", *terms)
