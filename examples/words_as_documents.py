"""A column of the document-term matrix is a word vector, with documents as its dimensions."""

from addresses import passages

from skemb import TfIdf, WordVectors

model = TfIdf(min_df=10)
matrix = model.fit_transform(passages()["text"])
vectors = WordVectors(model.get_feature_names_out(), matrix.T)
print(vectors)
for word in ["gold", "navy", "cuba", "medicare"]:
    print(f"{word}:", *[neighbour for neighbour, _ in vectors.most_similar(word, k=5)])
