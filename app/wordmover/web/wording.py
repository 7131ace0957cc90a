"""What the pages call things."""

from wordmover_engine.errors import WordmoverError, from_stored, spelled

# What each kind of job is called, and what it is for.
KINDS = {
    "dedup": ("Find duplicates", "Get the file back without the rows that another row makes needless."),
    "leaks": ("Check for leaks", "See which of these test items occur in a training corpus."),
    "search": ("Search", "For each of these texts, find the nearest in another file or a collection."),
    "score": ("Score pairs", "Tell how alike the two texts in each row are."),
    "align": ("Match passages", "For two long texts in each row, see which passages correspond."),
    "matrix": ("Score all pairs", "Draw a heat map of up to 1,000 texts."),
}
_EDITS = {"removal": "Remove rows", "review": "Apply decisions"}
SECOND_FILES = {"dedup": "File to check against", "leaks": "Training corpus", "search": "File to search"}
LABELS = {
    "text_columns": "Columns to compare",
    "corpus_columns": "Columns of the second file",
    "id_column": "Id column",
    "header_row": "Header",
    "sheet": "Sheet",
    "encoding": "Encoding",
    "format": "Format",
    "match": "Which rows are duplicates",
    "fast": "Quick check",
    "keep": "Of equal rows, keep",
    "keep_by": "Prefer the highest",
    "group_by": "Only compare rows with the same",
    "time_column": "Time column",
    "window": "Only compare rows within",
    "collection": "Collection",
    "replace": "Update rows whose id it has",
    "metric": "Measure",
    "metrics": "Measure",
    "threshold": "Threshold",
    "k": "Texts to find for each",
    "unit": "Passages",
    "reference": "Second file",
}
METRICS = {
    "wmd": "Word Mover's Distance",
    "tfidf_cosine": "Shared words",
    "bert_cosine": "Meaning, by a neural encoder",
    "combined": "A blend of words and meaning",
}
RELATIONS = {
    "identical": "identical",
    "same": "says the same",
    "covered": "one says more",
    "overlap": "each has its own detail",
    "different": "different",
}
VERDICTS = {
    "number": "another number",
    "date": "another date",
    "symbol": "another symbol",
    "name": "another name or code",
    "negation": "a negation",
    "roles": "swapped roles",
    "wording": "other wording",
    "covered": RELATIONS["covered"],
    "overlap": RELATIONS["overlap"],
    "unsure": "not surely the same",
    "unread": "not read closely",
}


def kind_name(kind: str) -> str:
    return KINDS[kind][0] if kind in KINDS else _EDITS[kind]


def metric_name(metric: str) -> str:
    return f"{METRICS[metric]} ({metric})" if metric in METRICS else metric


def sentence(message: str) -> str:
    first = message.partition(" ")[0]
    # A message may open with a file's name.
    return (message[:1].upper() + message[1:] if first.isalpha() else message).rstrip(".") + "."


def in_labels(error: WordmoverError | str) -> str:
    """With options named as the form names them. A text is an error as a job stored it."""
    template = from_stored(error) if isinstance(error, str) else error.template
    return sentence(spelled(template, lambda name: f"“{LABELS.get(name, name.replace('_', ' '))}”"))
