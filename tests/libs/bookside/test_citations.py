from bookside.citations import nearest_sections
from bookside.v1.common_pb2 import Passage, Source


def test_of_sections_at_one_address_the_best_is_suggested():
    ranked = [("Passwords", 3), ("Accounts", 3), ("PAM", 5)]
    sources = [
        Source(passage=Passage(section_title=title, url=f"/week.pdf#page={page}"))
        for title, page in ranked
    ]
    assert [section.title for section in nearest_sections(sources)] == ["Passwords", "PAM"]
