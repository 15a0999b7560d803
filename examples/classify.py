"""Classify raw text, straight away or after joining phrases."""

from addresses import train_and_test
from sklearn.metrics import classification_report
from sklearn.pipeline import make_pipeline

from skemb import FastTextClassifier, Phrases

train, test = train_and_test()
model = make_pipeline(Phrases(), FastTextClassifier(random_state=0)).fit(
    train["text"], train["era"]
)
print("Phrases:", *list(model[0].phrases_)[:8])
print(classification_report(test["era"], model.predict(test["text"])))

sentence = "The Post Office Department has extended the railway mail service."
for era, probability in zip(model.classes_, model.predict_proba([sentence])[0], strict=True):
    print(f"{era:>10}: {probability:.0%}")

[explanation] = model[-1].explain(model[0].transform([sentence]), k=5)
print(f"Why {explanation.label}:", *(f"{term} ({part:+.2f})" for term, part in explanation.terms))
