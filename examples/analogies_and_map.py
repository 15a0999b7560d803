"""Analogies, and pictures of the vectors, saved as word_map.png and more_plots.png."""

from addresses import passages
from matplotlib import pyplot

from skemb import SkipGram, plot

model = SkipGram(window=5, epochs=15, n_jobs=-1, random_state=0).fit(passages()["text"])
vectors = model.word_vectors_
pairs = [("france", "french"), ("spain", "spanish"), ("mexico", "mexican"), ("china", "chinese")]
for country, _ in pairs[1:]:
    print(f"france : french :: {country} : {vectors.analogy('france', 'french', country)[0][0]}")
print("Odd one out:", vectors.odd_one_out(["army", "navy", "troops", "tariff"]))

topics = {
    "countries": "france spain mexico china japan russia germany brazil",
    "money": "tax revenue debt budget deficit currency bank loan",
    "military": "army navy troops soldiers fleet artillery cavalry marines",
    "schools": "school teachers students college education children parents",
    "farming": "wheat cotton corn crops farmers cattle sugar",
}
groups = {word: topic for topic, words in topics.items() for word in words.split()}
ax = plot.word_map(model, list(groups), groups=list(groups.values()), method="tsne")
ax.figure.savefig("word_map.png", dpi=90)

figure, axes = pyplot.subplots(1, 3, figsize=(15, 5), layout="constrained")
plot.analogy_arrows(model, pairs, ax=axes[0])
plot.similarity_heatmap(model, ["army", "navy", "tax", "revenue", "wheat", "corn"], ax=axes[1])
plot.loss_curve(model, ax=axes[2])
figure.savefig("more_plots.png", dpi=90)
