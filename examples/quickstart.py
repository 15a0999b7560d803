"""From raw text to a tuned classifier, named clusters and a search by meaning."""

from addresses import train_and_test
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import Pipeline

from skemb import TextEmbedder
from skemb.evaluation import top_terms

train, test = train_and_test()
print(f"In which era was a passage written? {len(train):,} to train on, {len(test):,} held out.")

embed = TextEmbedder(n_jobs=-1, random_state=0)
pipeline = Pipeline([("embed", embed), ("classify", LogisticRegression(max_iter=1000))])
# Rows of unit length want a smaller alpha than the default of 1.
search = GridSearchCV(pipeline, {"classify__alpha": [0.3, 0.03]}, cv=GroupKFold(2))
search.fit(train["text"], train["era"], groups=train["address"])

majority = (test["era"] == train["era"].mode()[0]).mean()
print(f"Best alpha: {search.best_params_['classify__alpha']}")
print(f"Held-out accuracy: {search.score(test['text'], test['era']):.1%}")
print(f"Majority class:    {majority:.1%}")

print("\nClusters of the held-out passages:")
model = search.best_estimator_["embed"]
rows = model.transform(test["text"])
clusters = KMeans(8, n_init=3, random_state=0).fit_predict(rows)
for terms in top_terms(test["text"], clusters, k=6).values():
    print("  ", ", ".join(terms))

print("\nThe nearest passage:")
for query in ["teachers and classrooms", "railroad freight rates"]:
    nearest = (rows @ model.transform([query])[0]).argmax()
    print(f"   {query}: {test['text'].iloc[nearest][:150]}...")
