"""Sentences and numbers."""

from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bookside.languages import language


@pytest.mark.parametrize(
    ("code", "marked"),
    [
        ("en", "See Fig. 3 and Dr. Smith, e.g. John F. Kennedy. |It is 3.5 long. |Why? |So."),
        ("en", "A line\nwraps here.\n|Next one"),
        ("en", "Run `a. B` now. |`b` is next. |Use ``x`. Y``. |Done."),
        ("en", "Let $a. B$ hold. |So $$x! Y$$ does. |It costs $5. |Or $6."),
        ("en", "Read [One. Two](http://a.b/c_(d).E) first. |Then http://a.b/?Q=1. |Go."),
        ("en", "**One. Two.** |Then *a. B* and _c. D_ too. |Use a_b. |And c_d."),
        ("en", "Take 2 * 3. |Then 4 * 5."),
        ("en", "1. Install it. |Run it."),
        ("en", "**1.** Install it."),
        ("en", "**Range**: far\n|**Cost**: low  \n|Hard break\n\n|Paragraph"),
        ("en", "He said \"Go. Now.\" |She went (fast. Very). |It's the users' turn. |It's so."),
        ("en", "Yahoo! is a name, and spp. are species."),
        ("en", "i dont get it. |what is lidar? |thanks"),
        ("en", "It is on. [1] |It is off [2]. |Yes."),
        ("de", "Im 19. Jahrhundert kam z. B. Dr. Ott bzw. Herr Alt. |Es war 1890. |Dann ging er."),
        ("ru", "Его написал А. С. Пушкин. |Потом ушёл."),
        ("hi", "यह किताब है। |वह 3.5 है।"),
        ("ur", "یہ کتاب ہے۔ |کیا ہے؟ |ہاں"),
        ("ar", "ما هذا؟ |هذا كتاب. |نعم"),
        ("zh", "他说：“好。”|然后走了。|**对！**|是吗？"),
        ("ja", "これは「はい。」と言った。|次です。"),
        ("xx", "One thing. |Another."),
    ],
)
def test_sentences_end_at_the_bars(code, marked):
    expected = [sentence.strip() for sentence in marked.split("|")]
    assert language(code).sentences(marked.replace("|", "")) == expected


@given(
    st.sampled_from(["en", "de", "ja"]),
    st.text() | st.text('aB1 .!。\n\r*_`$[]()\\"ß😀\ud800'),
)
def test_sentences_hold_all_the_text_and_none_is_empty(code, text):
    sentences = language(code).sentences(text)
    assert all(sentences)
    assert "".join("".join(sentences).split()) == "".join(text.split())


@pytest.mark.parametrize(
    ("code", "text", "values"),
    [
        ("de", "1,5 m", "1.5"),
        ("de", "1.234,50 € und 2.000 m, Python 3.11, 0.125", "1234.5 2000 3.11 0.125"),
        ("de-CH", "1’234.5", "1234.5"),
        ("fr", "1 000,5 ou 2\u202f000", "1000.5 2000"),
        ("en", "1,234.5 and 1,5 and 3 100", "1234.5 1 5 3 100"),
        ("en", "-3 to 4-5, (−2), 10ms.", "-3 4 5 -2 10"),
        ("en", "v2.10.0, 2.10.0, ROS2, 127.0.0.1, x_1", ""),
        ("hi", "१,००,००० लोग", "100000"),
        ("ar", "٣٫٥", "3.5"),
        ("zh", "丢了308分", "308"),
        ("xx", "1.5", "1.5"),
    ],
)
def test_numbers_are_read_in_the_languages_format(code, text, values):
    assert language(code).numbers(text) == [Decimal(value) for value in values.split()]
