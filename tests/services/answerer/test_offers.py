from bookside.v1.common_pb2 import Passage
from bookside_answerer.offers import for_page


def test_a_heading_that_only_labels_what_follows_is_no_topic():
    sections = {"Reading:": "The reading is chapter 2.", "Glazes": "Glazes melt in the kiln."}
    page = [Passage(section_title=title, content=text) for title, text in sections.items()]
    labels = [offer.label for offer in for_page(page, "en", "en")]
    assert labels == ["Summarise this page", "Explain “Glazes”"]
