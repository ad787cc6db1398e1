"""Fitted by `make eval FLAGS=--fit`, which also checks them on each book left out of the fit."""

RELEVANCE: dict[str, float] = {
    "logit": 0.41,
    "unread": -1.21,
    "search": 1.53,
    "cosine": 3.43,
    "neighbour": -1.39,
    "terms": 3.86,
    "length": 0.54,
    "code": -0.66,
    "example": 3.9,
    "defines": 2.06,
    "asks": -1.58,
    "points_elsewhere": -0.7,
    "reason": 1.21,
}
CONFIDENCE: dict[str, dict[str, float]] = {
    "reranked": {
        "bias": -0.5,
        "jargon": -2.89,
        "name": -0.53,
        "error": 0.69,
        "heading_of_place": 4.72,
        "coverage": 1.37,
        "logit_above_0": 0.33,
        "logit_lead": 0.09,
        "cosine": 2.17,
    },
    "embedded": {
        "bias": 0,
        "jargon": 0,
        "name": 0,
        "error": 0,
        "heading_of_place": 0,
        "coverage": 0,
        "cosine": 0,
        "cosine_lead": 0,
    },
    "words": {"bias": 0, "jargon": 0, "name": 0, "error": 0, "heading_of_place": 0, "coverage": 0},
    "reranked_across": {"bias": 0.57, "logit": 0.34},
    "embedded_across": {"bias": -3, "cosine": 5, "cosine_lead": 4},
}
