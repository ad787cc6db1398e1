"""Fitted by `make eval FLAGS=--fit`, which also checks them on each book left out of the fit."""

RELEVANCE = {
    "logit": 0.3,
    "rank_alone": 0.5,
    "rank": 0.6,
    "cosine": 2,
    "heading": 0.5,
    "after": -1.5,
    "before": -2,
    "passage_terms": 1,
    "terms": 2.5,
    "terms_beyond_heading": 0.5,
    "terms_before": 0.5,
    "length": 0.7,
    "opening": 0.3,
    "opening_explain": 0.5,
    "asks": -2,
    "code": -0.5,
    "code_example": 2.5,
    "code_explain": -1.5,
    "defines": 1.5,
    "analogy": 1,
    "example": 1,
    "reason": 1,
    "remedy": 0.5,
}
CONFIDENCE = {
    "reranked": {"bias": 0.5, "logit": 0.25, "unknown_name": -2.45},
    "embedded": {"bias": -3.16, "coverage": 4.72, "cosine_lead": 4.62, "unknown_name": -2.35},
    "words": {"bias": -2.16, "coverage": 4.57, "unknown_name": -2.09},
}
