"""From texts without labels to a map of their topics, saved as named_map.png."""

from addresses import passages
from sklearn.cluster import KMeans

from skemb import TextEmbedder, plot
from skemb.evaluation import top_terms

texts = passages()["text"]
rows = TextEmbedder(random_state=0).fit_transform(texts)
clusters = KMeans(16, n_init=3, random_state=0).fit_predict(rows)

names = top_terms(texts, clusters, k=6)
for cluster, terms in names.items():
    print(f"{cluster:2}: {', '.join(terms)}")

ax = plot.document_map(rows, groups=clusters, names=names)
ax.set_title(f"{len(texts):,} passages of the State of the Union addresses")
ax.figure.savefig("named_map.png", dpi=90)
