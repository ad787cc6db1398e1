from bookside.v1.logger_pb2 import ReportResponse
from bookside_gateway.console.report import build


def test_a_pdfs_citations_are_credited_to_their_page_and_not_to_one_of_its_sections():
    summary = ReportResponse(days=[{"date": "2026-01-05"}])
    for url in ("/syllabus.pdf#page=6", "/syllabus#grading"):
        summary.cited_sections.add(section={"title": "Syllabus › Grading", "url": url}, count=1)
    titles = [each.title for each in build(summary, None, {}).cited_sections]
    assert titles == ["Syllabus › page 6", "Syllabus › Grading"]
