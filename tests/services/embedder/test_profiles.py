"""What a profile's fields do, and which profiles are chosen."""

import asyncio
from dataclasses import replace

import numpy as np
import pytest
from tokenizers import Tokenizer, Truncation

from bookside.errors import BooksideError
from bookside.rpc.client import connect
from bookside.v1 import embedder_pb2 as pb
from bookside.v1.embedder_pb2_grpc import EmbedderServiceStub
from bookside_embedder import choice, hub, local_models, profiles
from bookside_embedder.local_models import Encoder, Reranker
from bookside_embedder.server import running
from bookside_embedder.settings import EmbedderSettings
from bookside_embedder.tokens import tokenizer

ENGLISH, ANY = profiles.ENGLISH_EMBEDDING.name, profiles.MULTILINGUAL_EMBEDDING.name
OPENAI = "text-embedding-3-small"
SONAR, BREAD = "The sonar reaches four metres.", "Let the dough rise overnight."
QUESTIONS = ["Wie weit reicht das Sonar?", "声呐能探测多远？", "सोनार कितनी दूर तक पहुँचता है?"]


@pytest.mark.parametrize(
    ("named", "setting", "english_book", "embedding", "multilingual"),
    [
        (None, None, True, ENGLISH, False),
        (None, None, False, ANY, True),
        (None, "on", True, ANY, True),
        (None, "off", False, ENGLISH, False),
        (ENGLISH, "on", False, ENGLISH, False),
        (f"sentence-transformers/{ANY.lower()}", None, True, ANY, True),
        (ANY, "off", True, ANY, False),
        (OPENAI, None, True, OPENAI, False),
        (OPENAI, None, False, OPENAI, True),
    ],
)
def test_a_name_wins_over_the_setting_and_that_over_the_book(
    named, setting, english_book, embedding, multilingual
):
    settings = EmbedderSettings.load(embedding_model=named, multilingual=setting)
    models = choice.wanted(settings, english_book=english_book)
    assert (models.embedding.name, models.multilingual) == (embedding, multilingual)
    assert (models.reranking == profiles.MULTILINGUAL_RERANKING) == multilingual


def test_an_unknown_model_is_refused_with_the_known_ones():
    with pytest.raises(BooksideError, match=f"BOOKSIDE_EMBEDDING_MODEL.*unknown.*{OPENAI}"):
        EmbedderSettings.load(embedding_model="text-embedding-4")


async def test_the_multilingual_pair_matches_questions_to_another_language():
    async with (
        running(EmbedderSettings.load(multilingual=True), "127.0.0.1:0") as address,
        connect("embedder", EmbedderSettings.load(embedder_addr=address)) as channel,
    ):
        embedder = EmbedderServiceStub(channel)
        described = await embedder.Describe(pb.EmbedderServiceDescribeRequest())
        reply = await embedder.Embed(pb.EmbedRequest(texts=[SONAR, BREAD, *QUESTIONS]))
        for question in QUESTIONS:
            asked = pb.RerankRequest(query=question, texts=[SONAR, BREAD])
            answers, does_not = (await embedder.Rerank(asked)).scores
            assert answers > -2 > -5 > does_not
    sonar, bread, *questions = np.array([vector.values for vector in reply.vectors])
    assert min(questions @ sonar) > 0.4 > 0.2 > max(questions @ bread)
    for said in (described, reply):
        assert (said.model, said.multilingual, said.window) == (ANY, True, 254)
        scale = (said.cosine_scale.slope, said.cosine_scale.intercept)
        assert scale == pytest.approx(profiles.MULTILINGUAL_EMBEDDING.cosine_scale)


def test_sentencepiece_gives_the_ids_of_the_models_own_tokenizer():
    checkpoint = profiles.MULTILINGUAL_RERANKING.checkpoint
    ours = tokenizer(checkpoint)
    assert ours is tokenizer(profiles.MULTILINGUAL_EMBEDDING.checkpoint)
    theirs = Tokenizer.from_file(str(hub.file(checkpoint, "tokenizer.json"))).compile()
    long = SONAR * 9
    for text in [
        *QUESTIONS,
        "Ｆｕｌｌ  width\n𓀀",
        long,
        ("Far?", long),
        (long, "No"),
        (long, long),
    ]:
        wanted = theirs.encode(text, padding=None, truncation=Truncation(32))
        assert ours.encode(text, 32) == (wanted.ids, wanted.type_ids)


def test_questions_and_passages_get_their_own_prefixes_and_overflow_is_named(caplog):
    plain = Encoder()
    prefixes = {"query_prefix": "query: ", "passage_prefix": "passage: ", "window": 8}
    encoder = Encoder(replace(profiles.ENGLISH_EMBEDDING, **prefixes))
    assert encoder.embed("sonar") == plain.embed("query: sonar")
    assert encoder.embed("word " * 8, passage=True) == plain.embed("passage: " + "word " * 8)
    assert not caplog.text
    encoder.embed("word " * 9, passage=True)
    assert "bookside ingest" in caplog.text


def test_calibration_maps_logits_between_its_pairs_and_shifts_them_beyond():
    raw = Reranker(replace(profiles.ENGLISH_RERANKING, calibration=())).score
    high, low = (raw("How far does sonar reach?", text) for text in (SONAR, BREAD))
    pairs = ((high - 1, 0), (high + 1, 1))
    score = Reranker(replace(profiles.ENGLISH_RERANKING, calibration=pairs)).score
    assert score("How far does sonar reach?", SONAR) == pytest.approx(0.5)
    assert score("How far does sonar reach?", BREAD) == pytest.approx(low - high + 1)


async def test_one_embedder_gives_each_language_its_models_and_loads_each_once(monkeypatch):
    opened, real = [], local_models._open
    monkeypatch.setattr(local_models, "_open", lambda it: opened.append(it.name) or real(it))
    async with (
        running(EmbedderSettings(_env_file=None, rerank=False), "127.0.0.1:0") as address,
        connect("embedder", EmbedderSettings(_env_file=None, embedder_addr=address)) as channel,
    ):
        embed = EmbedderServiceStub(channel).Embed
        asked = (pb.EmbedRequest(texts=["Sonar"], language=code) for code in ("de", "hi", "en-GB"))
        german, hindi, english = await asyncio.gather(*map(embed, asked))
    assert german == hindi
    assert (german.multilingual, english.multilingual) == (True, False)
    assert german.vectors != english.vectors
    assert opened == [english.model, german.model]
