"""Join two lists of company names, one of them with typos, abbreviations and other suffixes."""

import pandas as pd

from skemb import CosineRanker, TfIdf

register = pd.Series(
    [
        "Acme Plumbing Supplies Inc",
        "Acme Inc",
        "Blue Heron Logistics Ltd",
        "Blue Harbour Fisheries Ltd",
        "Café Méridien SARL",
        "Northwind Traders LLC",
        "Northgate Timber & Sons",
        "Silver Birch Pharmaceuticals Inc",
    ]
)
invoices = pd.Series(
    [
        "ACME PLUMBING SUPPLY, INC.",
        "Blue Herron Logistics Limited",
        "Cafe Meridien",
        "Traders, Northwind",
        "Northgate Timbre and Sons",
        "Silver Birch Pharma",
        "Acme Rocket Skates of Texas Inc",
    ]
)

# A typo spoils only a few of a name's runs of three letters, and common runs weigh little.
trigrams = TfIdf(analyzer="char_wb", ngram_range=(3, 3), strip_accents=True)
found = CosineRanker(trigrams).fit(register).matches(invoices, 0.5).tocoo()

# An invoice can have several matches, or none.
matched = pd.DataFrame({"company": register[found.col].array, "score": found.data}, found.row)
print(invoices.to_frame("invoice").join(matched).to_string(index=False, float_format="%.2f"))
