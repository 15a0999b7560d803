"""One grid search over every kind of model, since each takes raw text."""

import pandas as pd
from addresses import train_and_test
from sklearn.model_selection import GridSearchCV, GroupShuffleSplit
from sklearn.pipeline import Pipeline
from sklearn.svm import LinearSVC

import skemb

train = train_and_test()[0].sample(3000, random_state=0)
options = {"n_jobs": -1, "random_state": 0}
embedders = [
    skemb.OneHotWords(),
    skemb.TfIdf(),
    skemb.LSA(),
    skemb.PPMIVectorizer(n_components=100),
    skemb.SkipGram(**options),
    skemb.CBOW(**options),
    skemb.FastTextEmbedder(**options),
    skemb.GloVe(**options),
    skemb.Doc2Vec(**options),
]
grid = [
    {"embed": embedders},
    {"embed": ["passthrough"], "classify": [skemb.FastTextClassifier(**options)]},
]
pipeline = Pipeline([("embed", skemb.TfIdf()), ("classify", LinearSVC())])
search = GridSearchCV(pipeline, grid, cv=GroupShuffleSplit(1, random_state=0), refit=False)
results = search.fit(train["text"], train["era"], groups=train["address"]).cv_results_

names = [type(choice.get("classify", choice["embed"])).__name__ for choice in results["params"]]
table = pd.DataFrame(
    {"accuracy": results["mean_test_score"], "seconds": results["mean_fit_time"]}, names
)
print(table.sort_values("accuracy", ascending=False).round(3))
