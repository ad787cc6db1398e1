"""When two questions count as one wording."""


def normalise(question: str) -> str:
    """Equal for questions that differ only in case, spacing or closing punctuation."""
    return " ".join(question.casefold().split()).rstrip("?!.。？！ ")
