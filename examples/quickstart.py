"""From raw text to a tuned classifier, clusters and word neighbours."""

from addresses import train_and_test
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import Pipeline

from skemb import CBOW, SkipGram, WordVectors

train, test = train_and_test()
print(f"In which era was a passage written? {len(train):,} to train on, {len(test):,} held out.")

pipeline = Pipeline([("embed", SkipGram()), ("classify", LogisticRegression(max_iter=1000))])
grid = {
    "embed": [SkipGram(n_jobs=-1, random_state=0), CBOW(n_jobs=-1, random_state=0)],
    "embed__window": [5, 11],
}
search = GridSearchCV(pipeline, grid, cv=GroupKFold(3))
search.fit(train["text"], train["era"], groups=train["address"])

model = search.best_estimator_["embed"]
majority = (test["era"] == train["era"].mode()[0]).mean()
print(f"Best model: {type(model).__name__} with window {model.window}")
print(f"Held-out accuracy: {search.score(test['text'], test['era']):.1%}")
print(f"Majority class:    {majority:.1%}")

print("\nClusters of the held-out passages, by the common words nearest to their centres:")
vectors = model.word_vectors_
common = WordVectors(vectors.words[:1500], vectors.matrix[:1500])
clusters = KMeans(6, n_init=3, random_state=0).fit(model.transform(test["text"]))
for centre in clusters.cluster_centers_:
    print("  ", *[word for word, _ in common.most_similar(centre, k=7)])

print("\nNeighbours:")
for word in ["war", "tax", "school", "france"]:
    print(f"   {word}:", *[neighbour for neighbour, _ in vectors.most_similar(word, k=6)])
