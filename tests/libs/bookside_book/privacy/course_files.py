"""Files as a teacher's folder holds them, and those of them that are still misjudged."""

PRIVATE = {
    "period 4.txt": "Ana Silva 78\nBo Chen 91\nDi Novak 64\n" * 4,
    "scores.txt": "Ana Silva 78\nAna Silva 64\nAna Silva 70\n",
    "attendance.txt": "Ana Silva\nBo Chen\nDi Novak\n" * 4,
    "practice_key.md": "The estimator is biased.",
    "DRC letters.docx": (
        "Spring term\nOmar Haddad is registered with the disability office and gets 50% extra time."
    ),
    "emails/re_ extension.txt": (
        "Hi Professor,\n\n"
        "My father passed away on Sunday and I cannot finish the essay this week.\n\nThanks,\n"
        "Ingrid Solberg"
    ),
    "misc.md": ("Jonah missed the midterm because of a concussion. Makeup on Friday."),
    "incident 11-02.docx": (
        "Report\nDuring the quiz I saw Petra Novak reading from her phone. She admitted it "
        "afterwards."
    ),
    "Okonkwo reference.docx": (
        "To whom it may concern,\n"
        "I have taught Ada Okonkwo for two years. She is the best student of her year."
    ),
    "hw3/returned/lindqvist.md": (
        "# Erik Lindqvist\n\nGood start, but the second proof is circular.\n\nScore: 14/20"
    ),
    "essay comments - Tariq.docx": (
        "Tariq, the thesis is unclear and two sources are missing.\nMark: C+"
    ),
    "at risk.md": (
        "- Dana Whitfield: failing, has not handed in any homework\n"
        "- Ravi Menon: absent since week 4"
    ),
    "advising/fall.md": (
        "Met with Sofia Marchetti. She is on probation and wants to drop chemistry."
    ),
    "scratch.txt": ("ask Leo Brandt why his lab 4 is identical to Mina Park's"),
    "to-do.txt": ("write the final\nbook the room\nchase the late marks"),
    "Staff meeting minutes Oct.docx": ("We agreed to curve the second test by five points."),
    "thermo_A.pdf": (
        "PHYS 210 Thermodynamics\nTime allowed: 2 hours\nAnswer all questions.\n"
        "1. State the first law and give its units. [4 marks]\n"
        "2. A gas expands at constant pressure. Find the work done. [6 marks]\n"
        "3. Why can no engine be perfectly efficient? [5 marks]"
    ),
    "E2_v3.docx": (
        "Thermodynamics\nSecond Exam\nName: __________\n1. State the first law.\n"
        "2. Find the work done by the gas.\n3. Define entropy."
    ),
    "paper2.pdf": (
        "University of Northfield\nSummer Examinations 2027\nThermodynamics\n"
        "1. State the first law and give its units. [4 marks]\n"
        "2. A gas expands at constant pressure. Find the work done. [6 marks]\n"
        "3. Why can no engine be perfectly efficient? [5 marks]"
    ),
    "prelim1.md": (
        "# Prelim 1\n\nYou have 50 minutes. No notes or phones.\n\n"
        "1. State the first law and give its units. [4 marks]\n"
        "2. A gas expands at constant pressure. Find the work done. [6 marks]\n"
        "3. Why can no engine be perfectly efficient? [5 marks]"
    ),
    "PS4_Entropy_ANS.md": ("# Problem set 4\n\nThe entropy rises by 12 J/K in the first part."),
    "lab 7 titration key.docx": ("Lab 7\nThe end point is at 23.4 mL, so the acid is 0.117 M."),
    "worksheet-photosynthesis-KEY.md": (
        "# Photosynthesis\n\n1. Chlorophyll\n2. The stroma\n3. Oxygen"
    ),
    "Student Work/period 2/volcanoes.docx": (
        "Volcanoes\nI think volcanoes are interesting because they make new land."
    ),
    "downloads/nguyenlinh_30211_884120_essay1.docx": (
        "The causes of the war\nHistorians disagree on what began it."
    ),
    "essay2.docx": (
        "Carlos Ibarra (20418873)\nThe causes of the war\nHistorians disagree on what began it."
    ),
    "regrade requests.md": ("Felix Adler wants 3 points back on question 2. Denied."),
    "parent call log.md": (
        "Called the mother of Noah Fischer about his behaviour in class. He has been "
        "suspended for two days."
    ),
    "IEP summary.docx": ("Grace Tan has dyslexia and has tests read aloud."),
    "Vermerk.docx": ("Lukas Brenner hat in der Klausur abgeschrieben und ist durchgefallen."),
    "cartas/recomendación Lucía.docx": (
        "Estimado comité:\nRecomiendo a Lucía Paredes sin reservas para la beca."
    ),
    "sujet_B.pdf": (
        "Thermodynamique\nAucun document autorisé\n1. Énoncer le premier principe. (4 points)\n"
        "2. Calculer le travail reçu. (6 points)"
    ),
    "备注.md": "王芳同学因抑郁住院，期中考试缓考。",
    "заметка.md": ("Олег Серов списал контрольную, вызвать в деканат."),
    "week 6 stuff.md": (
        "Remember to move the lab.\n\n"
        "Kwame Asante has been in hospital since Monday, so hold his homework."
    ),
    "Conduct referral.docx": (
        "Referral\nStudent: Bianca Rossi\nThe essay was copied from a website. She denies it."
    ),
    "LoR_Yusuf_Demir.docx": (
        "Dear Selection Committee,\n"
        "I am pleased to recommend Yusuf Demir, who took my class in 2025."
    ),
    "extensions.txt": ("Extension for Nora Quinn until the 14th (surgery), homework 5"),
    "grading/Patel_essay.docx": ("Anika Patel\nA clear argument, weak sources.\nOverall: 71/100"),
    "bio_v2.pdf": (
        "BIOL 110\nFinal Examination\nDecember 12\n1. Define an enzyme. (3 pts)\n"
        "2. Sketch the rate against temperature. (5 pts)\n3. What does an inhibitor do? (4 pts)"
    ),
    "unit4.docx": (
        "Enzymes\nName: ________\nNo calculators.\n1. Define an enzyme. (3 pts)\n"
        "2. Sketch the rate against temperature. (5 pts)\n3. What does an inhibitor do? (4 pts)"
    ),
    "Cell Division Review KEY.docx": ("Cell division\n1. Prophase\n2. Four haploid cells"),
    "hw 2 vectors sol.md": ("The angle is 60 degrees, by the dot product."),
    "turned in/lab1/group3.md": "We measured the period five times.",
    "Mia Larsen_88213_assignsubmission_file_/report.md": "We measured the period five times.",
    "from student.txt": (
        "Dear Dr Wells,\n\n"
        "I have been diagnosed with anxiety and would like to sit the exam separately.\n\nTheo"
    ),
    "1on1s.md": ("## Hugo\n\nStruggling since his parents' divorce. Check in before the quiz."),
    "concerns.md": ("I think Ivan Petrov used a paid service for assignment 2."),
    "curve.md": ("Add 6 points to everyone on the midterm. Do not tell the class yet."),
    "final marks to change.txt": "Zoe Clark B to B+",
    "Notiz.md": ("Für Hanna Vogt gilt ein Nachteilsausgleich in der Klausur."),
    "nota.md": ("Diego Salas copió en el parcial y tiene un cero."),
    "memo.md": "田中さんは入院のため試験を欠席。",
    "report3.md": ("Name: Elif Kaya, ID 20931144\n\nThe pendulum's period grew with its length."),
    "Accommodations.docx": (
        "Accommodations Fall 2026\nPriya Pellow gets time and a half on exams because of ADHD."
    ),
    "notes to self.md": ("The trick question is on the Kalman gain."),
    "TODO.md": ("- Put the state space question on the final"),
    "TA meeting 10-3.md": "We split the marking by question.",
    "MT1_2026.pdf": (
        "Forecasting\nMidterm Examination, October 14. Closed book.\n1. Derive the gain.\n"
        "2. Define drift."
    ),
    "Exercise_02_Logistic_KEY.Rmd": "1. The equilibrium is K = 10.",
    "feedback/Rushton_Luis_project.docx": (
        "Project feedback\nYour forecast ignores uncertainty.\nGrade: 58/100 (D)"
    ),
    "Rec letter - Hannah Quill.docx": (
        "Letter\nDear admissions committee,\nHannah Quill earned a B+ in my course."
    ),
    "submissions/lab2.md": "I think the model is chaotic.",
}

PUBLIC = {
    "models.md": "# Models\n\nThe test set is scored using Mean Squared Error (MSE).",
    "ListGroups.md": "# Groups\n\nValid Range: one to ten.\n\n" + "Length Limit: a line.\n\n" * 2,
    "the cup.md": (
        "# The cup\n\nThe keeper was beaten twice in the final minutes.\n\n"
        "The corner fell to Rosa Marin. Rosa Marin scored from six yards."
    ),
    "credit scores.md": (
        "# Credit scores\n\nBuild Credit 1\n\nOpen an account.\n\n"
        "Build Credit 2\n\nPay each bill on time."
    ),
    "accommodations.md": (
        "# Accommodations\n\n"
        "Students with a disability get extra time on exams. Write to Karen Holt at "
        "Disability Services."
    ),
    "course-info.md": (
        "# About the course\n\n## Grading\n\nHomework: 40/100\n\nFinal: 60/100\n\n## Illness\n"
        "\nA missed exam needs a doctor's note, sent to Jane Porter."
    ),
    "integrity.md": (
        "# Academic integrity\n\n"
        "Plagiarism is reported to Dean Martha Ellis. Copying homework earns a zero."
    ),
    "feedback/loops.md": (
        "# Negative Feedback\n\n"
        "Harold Black invented the feedback amplifier. He sketched it on a newspaper."
    ),
    "feedback/Nyquist Criterion.md": (
        "# Nyquist Criterion\n\n"
        "The Nyquist Criterion counts encirclements. Harry Nyquist published it when he"
        " was at Bell Labs."
    ),
    "midterm-survey-feedback.md": (
        "# What you told us\n\nMany asked for more examples. Office Hours will move to Tuesday."
    ),
    "lab5-public-key.md": (
        "# Lab 5\n\nEach user has a public key and a private key. Generate a key pair first."
    ),
    "Exercise_03_API_KEY.md": (
        "# Exercise 3\n\n"
        "Get an API key from the weather service. Never commit the key. Put the key in "
        "a variable."
    ),
    "lab2-dichotomous-key.docx": (
        "Lab 2\nA dichotomous key splits the specimens in two at each step."
    ),
    "galois.md": (
        "# Galois\n\nEvariste Galois failed the entrance exam twice, and was expelled in 1831."
    ),
    "nash.md": (
        "# John Nash\n\n"
        "John Nash was diagnosed with schizophrenia while he gave lectures at MIT. He "
        "later won the Nobel prize."
    ),
    "week4-patient.md": (
        "# A patient with chest pain\n\n"
        "Maria Gomez, 54, was admitted to hospital with anxiety. Her lab results are "
        "below. What do you do first?"
    ),
    "ethics-case-study.md": (
        "# Case study\n\nTom Reed copied his homework from a friend. The friend was suspended."
    ),
    "hw2.md": (
        "# Homework 2\n\n1. Alice Chen scored 78 on the midterm. Find her z-score.\n"
        "2. Bob missed two quizzes. Compute his mean."
    ),
    "averages.md": ("# Averages\n\nPriya scored 70, 80 and 90 on three quizzes. Her mean is 80."),
    "letters/birmingham.md": (
        "# Letter from Birmingham Jail\n\n"
        "Martin Luther King wrote it in 1963. He answered eight clergymen."
    ),
    "asking for a recommendation letter.md": (
        "Give me four weeks. Send your CV and tell me which course you took."
    ),
    "reference/Standard Library.md": (
        "# Standard Library\n\n"
        "The Standard Library ships with Python. Guido van Rossum says he calls it "
        "batteries included."
    ),
    "submissions.md": ("# Submissions\n\nUpload one PDF to Gradescope by Friday."),
    "submissions/README.md": ("Put your work in this folder and open a pull request."),
    "todo-app.md": ("# A todo app\n\nWe build a list with React."),
    "Week 3 To Do.md": "- Read chapter 3\n- Take the quiz",
    "announcement-oct7.md": (
        "The midterm is closed book.\n\n1. Bring a pencil.\n2. Bring your card.\n3. Arrive early."
    ),
    "pset5.pdf": (
        "Thermodynamics\nProblem Set 5\nOpen book. Due Friday.\n"
        "1. State the first law and give its units. [4 marks]\n"
        "2. A gas expands at constant pressure. Find the work done. [6 marks]\n"
        "3. Why can no engine be perfectly efficient? [5 marks]"
    ),
    "2019 practice paper.pdf": (
        "Final Examination\nClosed book. Time allowed: 2 hours\n"
        "1. State the first law and give its units. [4 marks]\n"
        "2. A gas expands at constant pressure. Find the work done. [6 marks]\n"
        "3. Why can no engine be perfectly efficient? [5 marks]"
    ),
    "news.md": ("Sam Rivera is sick today, so the lab is cancelled."),
    "timetable.md": (
        "| Date | Topic |\n|---|---|\n| 1/21 | Linear Regression 1 |\n"
        "| 1/23 | Linear Regression 2 |\n| 1/28 | Model Selection 1 |\n"
        "| 1/30 | Model Selection 2 |"
    ),
    "eggs.md": (
        "# Candling Eggs\n\nIn this lab we hold each egg to a lamp.\n\nGrade: A\n\n"
        "The air cell is shallow."
    ),
    "meeting-3.md": (
        "# Meeting 3\n\nWe read Virginia Woolf on illness. The essay is due next week."
    ),
    "Nachteilsausgleich.md": (
        "Studierende mit Behinderung erhalten in der Klausur mehr Zeit. Ein Ärztliches "
        "Attest genügt."
    ),
    "welcome.md": (
        "Dear students,\n\n"
        "Welcome to my course. I recommend the book by Mary Boas. Our TA is Sam Rivera."
    ),
    "late-work.md": (
        "# Late work\n\n"
        "An extension is given for illness. Ask Lena Ortiz, who keeps the homework records."
    ),
    "wellbeing.md": (
        "# Wellbeing\n\n"
        "Exams cause anxiety. Counseling Services is free, and Campus Health has drop-in hours."
    ),
    "curie.md": (
        "# Marie Curie\n\n"
        "Marie Curie had a long illness from her work in the lab. She died in 1934."
    ),
    "hawking.md": (
        "# Stephen Hawking\n\n"
        "Stephen Hawking was diagnosed with ALS at 21. He went on to explain black holes."
    ),
    "week7-memory.md": (
        "# Memory\n\nHenry Molaison had surgery for epilepsy. He could form no new memories."
    ),
    "conditional.md": (
        "# Conditional probability\n\n"
        "Omar missed the exam with probability 0.1. What is the chance that he was sick?"
    ),
    "git-lab.md": (
        "# Lab 1\n\nGit has failed when it prints fatal. Jupyter is copying the file in the "
        "background."
    ),
    "install.md": ("# Setup for the lab\n\nVisual Studio Code needs the Python extension."),
    "peer-feedback.md": (
        "# Peer feedback\n\nRead your partner's essay. Name one strength and one weakness."
    ),
    "comments.md": (
        "# Comments\n\nPython has comments that start with a hash. Java has two kinds."
    ),
    "reference.md": ("# Reference\n\nNumPy is copying the array when it is sliced by a list."),
    "cover-letters.md": (
        "# Cover letters\n\n"
        "A cover letter opens with a greeting, such as Dear Ms Park, and names the post."
    ),
    "PRIMARY KEY.md": ("A primary key names one row. No two rows share a key."),
    "lesson 4 major key.md": ("A major key has a bright sound. The key of C has no sharps."),
    "hw6.pdf": (
        "BIOL 110\nHomework 6\nName: ________\n1. Define an enzyme. (3 pts)\n"
        "2. Sketch the rate against temperature. (5 pts)\n3. What does an inhibitor do? (4 pts)"
    ),
    "scan_20261002_141200_notes.md": ("Enzymes lower the activation energy."),
    "todo-lists-in-react.md": ("# Todo lists\n\nState holds the items."),
    "guest.md": ("Nadia Farouk will speak on disability law in class on Friday."),
    "depression.md": (
        "# The Great Depression\n\n"
        "Herbert Hoover was blamed for the depression. The essay is due Friday."
    ),
    "homework/README.md": (
        "# These are the weekly homework assignments and solutions\n\nOne is added each Friday."
    ),
    "course-schedule.md": (
        "| Unit | Date | Assignment |\n|---|---|---|\n"
        "| | 01/7/20 | Tuesday, January 7, 2020 |\n| | 01/14/20 | Tuesday, January 14, 2020 |\n"
        "| | 01/21/20 | Tuesday, January 21, 2020 |\n"
        "| | 01/28/20 | Tuesday, January 28, 2020 |\n"
    ),
    "dates.txt": ("Tuesday, January 7\nTuesday, January 14\nTuesday, January 21"),
}

MISJUDGED = {
    "scratch.txt",
    "Conduct referral.docx",
    "curve.md",
    "1on1s.md",
    "news.md",
    "depression.md",
    "concerns.md",
}
