"""Which files of a loose folder are held back."""

import random
import unicodedata

import pytest

from benchmarks.harness import files
from bookside_book import Role
from bookside_book.privacy.terms import terms_of
from tests.libs.bookside_book.books import held, read
from tests.libs.bookside_book.privacy.course_files import MISJUDGED, PRIVATE, PUBLIC

LECTURE = {"lecture.md": "# Levers\n\nA lever trades distance for force."}
TEXT = "The pivot is two metres from the load."
NUMBERED = "1. The solution is 40 N, as the arms are equal.\n2. The solution is 12 N, by moments."
FOR_STUDENTS = """exam-review.md practice-midterm.md midterm-project.md hw3.md quiz1.md
lab3-final.md unit-testing.md primary-key.md private-methods.md notas.md students/setup.md
key-terms.md questions-and-answers.md lecture-notes.md exam-technique.md midterm-checklist.md"""
PEOPLE = [("Ana Silva", "78"), ("Bo Chen", "91"), ("Cy O'Neil", "55"), ("Di Novak", "64")]


def table(*rows):
    head, *body = (f"| {' | '.join(row)} |" for row in rows)
    return "\n".join([head, "|---" * len(rows[0]) + "|", *body])


def reason(tmp_path, name, text):
    if name.endswith(".docx"):
        text = files.docx(*map(files.paragraph, text.split("\n")))
    elif name.endswith(".pdf"):
        text = files.pdf([files.line(72, 100 + 30 * n, t) for n, t in enumerate(text.split("\n"))])
    book = read(tmp_path, LECTURE | {name: text})
    assert len(book.summary.files) + len(held(book)) == 2
    return "".join(held(book).values())


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        (
            "marks",
            "grades.docx GRADES.md PHYS101_Grades_Fall2026.txt final-marks.md "
            "Gradebook(2).md grades/period3.md Notenliste.md calificaciones.md оценки.md 成绩单.md "
            "relevé_de_notes.md 成績表.md अंक-सूची.md درجات-الطلاب.md طلبہ_کے_نمبر.md "
            "notas_finais.md",
        ),
        (
            "class list",
            "roster.txt ClassList-2026.md student_list.md Klassenliste-7b.md lista_de_alumnos.md "
            "список-группы.md 学生名单.md 名簿.md liste-des-élèves.md",
        ),
        (
            "an exam",
            "exam.md midterm2.pdf Final-Exam-2026.docx exams/week7.md mechanics-midterm.md "
            "exam1-v2.md Klausur.md examen-final.md prova2.md экзамен.md 期末考试.md 期末試験.md "
            "परीक्षा.md الامتحان-النهائي.md",
        ),
        (
            "solutions",
            "exam-answers.pdf hw3-solutions.md HW3Sol.md quiz2_KEY.md answer-key.md solutions.md "
            "solutions/ex1.md hw3-solutions/a.md numpy-solutions.md practice-exam-solutions.md "
            "mark-scheme.md blatt3-loesung.md Musterlösung.md corrige_td2.md gabarito.md "
            "ответы.md 作业答案.md 模範解答.md उत्तर-कुंजी.md حلول-الواجب.md جوابات.md",
        ),
        (
            "instructors",
            "instructor-notes.md Teacher's_Guide.md week3-instructor.md instructors/timing.md "
            "private/todo.md Lehrerhandbuch.md notas-del-profesor.md 教师用书.md",
        ),
    ],
)
def test_private_files_are_known_by_name(tmp_path, kind, names):
    for at, name in enumerate(names.split()):
        assert kind in reason(tmp_path / str(at), name, TEXT), name


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("doc1.pdf", "Final exam answers\nThe pivot is two metres from the load."),
        ("doc1.docx", f"Grades\n{TEXT}"),
        ("week3.md", f"# Levers\n\nAnswer key\n\n{TEXT}"),
        ("week3.md", f"---\ntitle: Instructor notes for week 3\n---\n{TEXT}"),
        ("test2.md", NUMBERED),
        ("solutions.md", f"# Solutions\n\n{NUMBERED}"),
        ("levers-solutions.md", NUMBERED),
        ("period3.md", table(("Name", "Mark"), *PEOPLE)),
        ("period3.md", table(("Student", "HW 1", "HW 2"), *((*row, "7") for row in PEOPLE))),
        ("p.md", table(("姓名", "分数"), ("王芳", "78"), ("李伟", "91"))),
        ("p.md", table(("ФИО", "Балл"), ("Анна Ильина", "78"), ("Олег Серов", "91"))),
        ("period3.txt", "\n".join(f"{name}\t{mark}" for name, mark in PEOPLE)),
        ("period3.txt", "name,grade\nAna,A\nBo,B+\nCy,C"),
        ("period3.pdf", "\n".join(f"{name} {mark}" for name, mark in PEOPLE)),
        ("period3.docx", "\n".join(f"{name} (s{mark}@example.org)" for name, mark in PEOPLE)),
        ("results.md", f"{TEXT * 9}\n\nAna Silva: 78\n\nBo Chen: 91"),
        ("notes.md", f"{TEXT * 99}\n\n" + table(("Name", "Score"), *PEOPLE * 4)),
    ],
)
def test_private_files_are_known_by_title_and_shape(tmp_path, name, text):
    assert reason(tmp_path, name, text)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("grading-gravel.md", "# Grading gravel\n\nSieves sort the stones by their size."),
        ("gravel-grades.md", "# Gravel grades\n\nEach grade of gravel passes one sieve only."),
        ("gravel.md", table(("Name", "Grade"), ("Pea gravel", "1"), ("Crushed stone", "3"))),
        ("punctuation-marks.md", "A question mark ends a sentence that asks something."),
        ("solutions.md", "# Solutions\n\nA solution is a homogeneous mixture of substances."),
        ("buffer-solutions.md", "A buffer solution resists any change in its pH."),
        ("11-solutions/molarity.md", "Molarity is the moles in each litre of a solution."),
        ("physical-exam.md", "Begin the exam by looking at the patient's hands."),
        (
            "syllabus.md",
            "# Syllabus\n\n## Grading\n\nExams count for half.\n\n## Grades\n\nA is 90.",
        ),
        ("staff.md", table(("Name", "Email", "Office"), *((n, "a@b.org", m) for n, m in PEOPLE))),
        ("sql.md", f"# Joins\n\n{TEXT * 9}\n\n" + table(("Name", "Grade"), *PEOPLE)),
        *((name, NUMBERED) for name in FOR_STUDENTS.split()),
    ],
)
def test_what_is_for_students_is_published(tmp_path, name, text):
    assert not reason(tmp_path, name, text)


def test_no_spelling_of_a_name_changes_its_terms():
    chance = random.Random(1)
    for words in (["Relevé", "de", "notes"], ["answer", "key", "2"], ["список", "группы"]):
        for _ in range(20):
            cased = [chance.choice([str.lower, str.upper, str.title])(word) for word in words]
            name = chance.choice(" _-.").join(cased)
            name = unicodedata.normalize(chance.choice(["NFC", "NFD"]), name)
            assert terms_of(name) == terms_of(" ".join(words))


def test_an_included_file_of_solutions_is_one_throughout(tmp_path):
    cells = files.prose("# Homework 3\n\nFind the force."), files.code("40", files.printed("40"))
    book = read(
        tmp_path,
        LECTURE | {"hw3-solutions.ipynb": files.notebook(*cells), "solutions.md": NUMBERED},
        include=["*solutions*"],
    )
    assert not held(book)
    roles = {(p.file_path, p.role) for p in book.passages if p.file_path != "lecture.md"}
    assert roles == {("hw3-solutions.ipynb", Role.SOLUTION), ("solutions.md", Role.SOLUTION)}


NOTES = "".join(f"- {name}: more time, by a doctor's letter.\n" for name, _ in PEOPLE)
FEEDBACK = "".join(
    f"## {name}\n\n{mark}/100. See me about the second part.\n\n" for name, mark in PEOPLE
)
BLANK = f"Name: ________\n\nClosed book.\n\n{NUMBERED}"


@pytest.mark.parametrize(
    ("name", "text", "is_held"),
    [
        ("accommodations.md", NOTES, True),
        ("accommodations.md", "Ask the disability office for a letter.", False),
        ("inventors.md", NOTES, False),
        ("hw1-feedback.md", FEEDBACK, True),
        ("hw1-feedback.md", "## Common Mistakes\n\nMany of you forgot the units.", False),
        ("quiz3.md", BLANK, True),
        ("practice-quiz.md", BLANK, False),
        ("worksheet3.md", BLANK, False),
        ("for Mo - grading pset2.txt", TEXT, True),
        ("hw2-grading-rubric.md", TEXT, False),
        ("grades.md", f"# Grading policies\n\n{TEXT}", False),
        ("grades.md", f"# Grading policies\n\n{table(('Name', 'Mark'), *PEOPLE)}", True),
    ],
)
def test_a_name_and_a_shape_decide_together(tmp_path, name, text, is_held):
    assert bool(reason(tmp_path, name, text)) == is_held


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.xfail(strict=True)] * (name in MISJUDGED))
        for name in PRIVATE | PUBLIC
    ],
)
def test_a_teachers_own_files_are_told_from_lessons_that_resemble_them(tmp_path, name):
    assert bool(reason(tmp_path, name, (PRIVATE | PUBLIC)[name])) == (name in PRIVATE)


def test_a_key_with_a_subject_in_its_name_is_a_solution_once_included(tmp_path):
    book = read(tmp_path, {"Exercise_02_Logistic_KEY.Rmd": TEXT}, include=["*KEY*"])
    assert {passage.role for passage in book.passages} == {Role.SOLUTION}


TALKS = [(str(week), name, f"1{room}") for week, (name, room) in enumerate(PEOPLE, 1)]
SCORES = table(("Student", "Score"), *PEOPLE)
MEAN = "Calculate the mean."


def dated(*years):
    return "\n".join(f"- {name}, {year}" for (name, _), year in zip(PEOPLE, years, strict=True))


@pytest.mark.parametrize(
    ("name", "text", "is_held"),
    [
        ("a.md", table(("Week", "Lecturer", "Room"), *TALKS), False),
        ("a.md", table(("Woche", "Dozent", "Raum"), *TALKS), False),
        ("a.md", table(("Topic", "Who", "Mark"), *TALKS), True),
        ("a.md", table(("Seat", "Student", "Room"), *TALKS), True),
        ("a.md", dated(1815, 1871, 1928, 2004), False),
        ("a.md", dated(2008, 2009, 2009, 2008), True),
        ("a.md", dated(1815, 1871, 1928, 4410), True),
        ("lab2.md", f"{MEAN}\n\n{SCORES}", False),
        ("lab2.md", SCORES, True),
        ("lab2-scores.md", f"{MEAN}\n\n{SCORES}", True),
        ("lab2.md", f"{MEAN}\n\n" + table(("Student", "Score"), *PEOPLE * 3), True),
        ("nurse-roster-planning.md", "Each shift needs cover, at the least cost.", False),
        (
            "shell.txt",
            "# Sorting the class roster\n\nIt is online.\n\nsort names.csv\n\ncut names.csv",
            False,
        ),
        ("biology-roster.txt", "Ana Silva, Bo Chen, and one more to come", True),
        ("biology-roster.txt", "asilva\nbchen\ndnovak", True),
        ("biology-roster.txt", "so far only asilva@example.org has joined", True),
        ("biology-roster.txt", "Not yet final.\nAna\nBo\nCy\nDi\nEd", True),
        ("quotation-marks.md", "A pair goes round the words that someone said.", False),
        ("biology-grades.md", "So far Ana has 78 and the rest have none.", True),
        ("biology-grades.md", "So far Ana has a B, and the rest have none.", True),
        ("biology-grades.md", "Ana: pass\n\nBo: fail", True),
        ("Lab 4 - grading the wool.md", TEXT, False),
        ("Grading the lab 4 reports.md", TEXT, True),
        ("hw2 grading notes.md", TEXT, True),
        ("a.md", "See the lab.\n\nAna Silva - How The Lever Got Its Long Arm", False),
        ("a.md", "See the lab.\n\nAna Silva - Missed The Exam", True),
    ],
)
def test_a_lesson_with_names_or_a_private_word_is_told_from_a_record(tmp_path, name, text, is_held):
    assert bool(reason(tmp_path, name, text)) == is_held


DAYS = ("Name", "3 Oct", "10 Oct")
REPORT = "Isla has worked hard this term. She achieved 74% in the test."


@pytest.mark.parametrize(
    ("name", "text", "is_held"),
    [
        ("a.md", table(DAYS, *((name, "P", "/") for name, _ in PEOPLE)), True),
        ("a.md", table(DAYS, *((name, "present", "late") for name, _ in PEOPLE)), True),
        ("a.md", table(DAYS, *((name, "library", "online") for name, _ in PEOPLE)), False),
        ("seating.md", "Front: Ana Silva, Bo Chen\n\nBack: Cy Moss (left), Di Novak", True),
        ("painters.md", "Front: Ana Silva, Bo Chen\n\nBack: Cy Moss (left), Di Novak", False),
        ("seating.md", "Sit where you like, but leave the front row free.", False),
        ("comments.docx", "Ana: clear. B+\nBo: late, and short. C\nCy - thorough, 18/20", True),
        ("comments.docx", "Structure: clear.\nEvidence: quote more.\nStyle: too long.", False),
        ("comments.md", REPORT, True),
        ("averages.md", REPORT, False),
        ("feedback.md", "Git has failed in the lab for many.", False),
        ("a.md", f"Dear Mrs Moss,\n\n{REPORT}", True),
        ("a.md", f"Dear students,\n\n{REPORT}", False),
        ("lab2.md", f"# Lab 2\n\nDo not share with students. {TEXT}", True),
        ("lab2.md", f"# Lab 2\n\nFor markers only. {TEXT}", True),
        ("lab2.md", f"# Lab 2\n\nDo not share with students in other groups. {TEXT}", False),
        ("lab2.md", f"# Lab 2\n\nDo not distribute. {TEXT}", False),
        ("lab2.md", f"# Lab 2\n\nThe store room is for staff only. {TEXT}", False),
        ("lab2.md", f"# Lab 2\n\nDo not share your password. {TEXT}", False),
    ],
)
def test_registers_reports_and_notes_for_staff_are_known_by_shape(tmp_path, name, text, is_held):
    assert bool(reason(tmp_path, name, text)) == is_held
