"""Every model that Bookside can use, as data. docs/languages.md says how to add one."""

from dataclasses import dataclass
from typing import Literal

Pooling = Literal["mean", "first"]


@dataclass(frozen=True)
class Checkpoint:
    """A BERT, XLM-RoBERTa or DeBERTa-v3 on the hub, with `config.json` and `model.safetensors`."""

    repo: str
    revision: str
    """A commit, so that a file in the cache is used without a request."""
    vocabulary: Literal["tokenizer.json", "sentencepiece.bpe.model"] = "tokenizer.json"
    pooling: Pooling = "mean"
    """Which tokens' vectors stand for the text. A reranker has its own head instead."""
    unigram: bool = False
    """Whether its `tokenizer.json` holds DeBERTa's SentencePiece vocabulary."""
    pruning: tuple[int, ...] = ()
    """For a reranker, how many of the passage's tokens each layer passes on; 0 is all of them."""

    @property
    def name(self) -> str:
        return self.repo.rpartition("/")[2]


@dataclass(frozen=True)
class EmbeddingProfile:
    name: str
    checkpoint: Checkpoint | None
    """None for a model behind OpenAI's API."""
    dimensions: int
    window: int
    """The tokens of a passage that it reads, besides its prefix and its own marks."""
    multilingual: bool = False
    query_prefix: str = ""
    passage_prefix: str = ""
    cosine_scale: tuple[float, float] = (1, 0)
    """The slope and intercept that put its cosines on the scale of `ENGLISH_EMBEDDING`."""


@dataclass(frozen=True)
class RerankingProfile:
    checkpoint: Checkpoint
    window: int = 320
    """A question and a whole passage. Cost grows with length, and the longer text is cut."""
    calibration: tuple[tuple[float, float], ...] = ()
    """Rising pairs of its logit and the unpruned English reranker's logit that means as much."""


ENGLISH_EMBEDDING = EmbeddingProfile(
    "all-MiniLM-L6-v2",
    Checkpoint(
        "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
    ),
    dimensions=384,
    window=254,
)
ENGLISH_RERANKING = RerankingProfile(
    Checkpoint(
        "cross-encoder/ms-marco-MiniLM-L6-v2",
        "233902d25c440f23af6f7d6e94d2946bac0bee0a",
        # A quarter less work. With fewer tokens, some sets of `make eval` lose over a point.
        pruning=(0, 0, 96, 64, 32),
    ),
    calibration=((0.15, 0),),  # Pruning raises its logits a little.
)
ENTAILMENT = Checkpoint(
    "cross-encoder/nli-deberta-v3-xsmall", "a150876415327c80daeff35ca6f68f5ed8cf5c24", unigram=True
)
"""For English. Its logits are for contradiction, entailment and neither, in that order."""

# The scales of the rest are from benchmarks/calibrate.py, on XQuAD in English and, for the
# multilingual pair, in German, Chinese and Hindi.
MULTILINGUAL_EMBEDDING = EmbeddingProfile(
    "paraphrase-multilingual-MiniLM-L12-v2",
    Checkpoint(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        "sentencepiece.bpe.model",
    ),
    dimensions=384,
    window=254,
    multilingual=True,
    cosine_scale=(1.171, -0.208),
)
MULTILINGUAL_RERANKING = RerankingProfile(
    Checkpoint(
        "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
        "1427fd652930e4ba29e8149678df786c240d8825",
        "sentencepiece.bpe.model",
    ),
    calibration=(
        (-10.24, -11.35),
        (-8.83, -11.17),
        (-7.11, -10.93),
        (-5.45, -9.19),
        (-2.9, -2.99),
        (-0.01, 1.44),
        (4.93, 5.95),
        (10.01, 8.65),
    ),
)

EMBEDDING_PROFILES = {
    profile.name: profile
    for profile in (
        ENGLISH_EMBEDDING,
        MULTILINGUAL_EMBEDDING,
        EmbeddingProfile(
            "e5-small-v2",
            Checkpoint("intfloat/e5-small-v2", "ffb93f3bd4047442299a41ebb6fa998a38507c52"),
            dimensions=384,
            window=508,
            query_prefix="query: ",
            passage_prefix="passage: ",
            cosine_scale=(4.062, -2.862),
        ),
        # OpenAI's are not calibrated: their cosines are read as they come.
        EmbeddingProfile("text-embedding-3-small", None, 1536, 8192, multilingual=True),
        EmbeddingProfile("text-embedding-3-large", None, 3072, 8192, multilingual=True),
        EmbeddingProfile("text-embedding-ada-002", None, 1536, 8192, multilingual=True),
    )
}
