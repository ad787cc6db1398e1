import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.harness.loggers import new_id, turn
from bookside_gateway.recording.masking import mask, mask_session_ids, masked

# Keys are put together here so that no scanner takes them for real ones.
TAIL = "a1B2" * 9


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("Mail ana.lee+ros@mail.uni.ac.uk.", "Mail [email]."),
        ("<JOSÉ@münchen.de>, o'brien@x.io", "<[email]>, [email]"),
        ("mailto:me@local.example.org", "mailto:[email]"),
        ("pat@service.gov.uk", "[email]"),
        (f"why is sk-proj-{TAIL}_x-y refused?", "why is [key] refused?"),
        (f"OPENAI_API_KEY=sk-{TAIL}", "OPENAI_API_KEY=[key]"),
        (f"ghp_{TAIL} hf_{TAIL} AIza{TAIL} xoxb-{TAIL}", "[key] [key] [key] [key]"),
        ("AKIA" + "ABCD1234" * 2, "[key]"),
        (f"eyJ{TAIL}.eyJ{TAIL}.{TAIL}", "[key]"),
        (f"-H 'Authorization: Bearer {TAIL}'", "-H 'Authorization: Bearer [key]'"),
        ('{"api_key": "0123abcd4567"}', '{"api_key": "[key]"}'),
        ("api key: summer_camp2", "api key: [key]"),
        ("key=9f8a7b6c5d4e token: xK9mP2qLw7", "key=[key] token: [key]"),
        ("the wifi key is Sunshine2024", "the wifi key is [key]"),
        ("password: customer_id2", "password: [key]"),
        ("my password is Hunter2hunter", "my password is [key]"),
        ("postgresql://me:s3cret@db.neon.tech/x", "postgresql://me:[key]@db.neon.tech/x"),
        ("-----BEGIN RSA PRIVATE" + " KEY-----\nMII\n-----END RSA PRIVATE KEY----- ok", "[key] ok"),
        ("cut -----BEGIN PRIVATE" + " KEY-----\nMIIEv", "cut [key]"),
    ],
)
def test_addresses_and_keys_are_masked(text, stored):
    assert mask(text) == stored


@pytest.mark.parametrize(
    "text",
    [
        "git clone git@github.com:ros2/rclpy.git",
        "ssh pi@raspberrypi.local, then npm i three@0.160.1",
        "![](logo@2x.png) @dataclass and R = A @ B.T",
        "What is task-space-inverse-kinematics in sk-learn-style-estimators?",
        "token = tokenizer.next_token; key = sha256sum(data); hf_hub_download",
        "primary key: customer_id2, foreign key = Order2.id, sort key is addressLine1",
        "unexpected token: IDENTIFIER_2",
        "The key is understanding quaternions",
        "http://localhost:8000/docs?x=1 at commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
    ],
)
def test_what_only_looks_like_them_is_kept(text):
    assert mask(text) == text


@given(st.text(max_size=20), st.sampled_from(' \n(<"=,:'), st.text(max_size=20))
def test_no_surrounding_text_hides_them(before, mark, after):
    stored = mask(f"{before}{mark}ana.lee@example.org {after}{mark}sk-{TAIL} {after}")
    assert "ana.lee" not in stored and TAIL not in stored


def test_a_session_id_is_masked_however_it_is_spelt():
    session_id, other = new_id(), new_id()
    for spelt in (session_id, session_id.upper(), session_id.replace("-", "")):
        assert mask_session_ids(f"id={spelt}.") == "id=[key]."
        assert masked(turn(f"{spelt} {other}", session_id=session_id)).question == f"[key] {other}"
    in_a_link = masked(turn(f"?session%3D{session_id}", session_id=session_id))
    assert in_a_link.question == "?session%3D[key]"


@pytest.mark.parametrize("field", ["question", "selected_text"])
def test_a_secret_is_not_stored_where_it_is_repeated_without_its_label(field):
    sent = turn(standalone_question="lidar Hunter2hunter", answer="Hunter2hunter is weak.")
    assert masked(sent).standalone_question == sent.standalone_question
    setattr(sent, field, "How does it work? My password is Hunter2hunter.")
    assert b"Hunter2" not in masked(sent).SerializeToString()
    assert masked(sent).answer == "[key] is weak."


def test_every_text_of_a_turn_is_masked_and_private_metadata_is_dropped():
    session_id, mail = new_id(), "ana@example.org"
    private = dict.fromkeys(["Authorization", "cookie", "ip", "clientIp", "X-Forwarded-For"], "x")
    metadata = {"course": "R1", "zip": 1, "deep": [{mail: mail, **private}]}
    sent = turn(
        f"{mail} in {session_id}",
        session_id=session_id,
        metadata_json=json.dumps(metadata),
        **dict.fromkeys(["answer", "user_id", "chapter_context", "user_agent"], mail),
        **dict.fromkeys(["selected_text", "standalone_question"], mail),
    )
    stored = masked(sent)
    assert mail.encode() not in stored.SerializeToString()
    assert stored.question == "[email] in [key]"
    assert json.loads(stored.metadata_json) == metadata | {"deep": [{"[email]": "[email]"}]}
    assert sent.answer == mail
