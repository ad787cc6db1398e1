--
-- PostgreSQL database dump
--

\restrict ZOz2PdxmTr3jErOcRQ7e8ITBUTbOOCpVnfMBoiREJN0y4TeJyxM4lHavnhm63TB

-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: author_answers; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.author_answers (
    id uuid NOT NULL,
    question text NOT NULL,
    other_wordings jsonb NOT NULL,
    answer text NOT NULL,
    url text,
    created_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone NOT NULL,
    excluded_wordings jsonb,
    book text DEFAULT ''::text NOT NULL
);


--
-- Name: bookside_version; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.bookside_version (
    version_num character varying(32) NOT NULL
);


--
-- Name: chat_messages; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.chat_messages (
    message_id uuid NOT NULL,
    session_id uuid NOT NULL,
    query_id uuid NOT NULL,
    role text NOT NULL,
    content text NOT NULL,
    citations jsonb,
    "timestamp" timestamp with time zone NOT NULL,
    created_at timestamp with time zone NOT NULL,
    CONSTRAINT content_length CHECK (((length(content) >= 1) AND (length(content) <= 10000))),
    CONSTRAINT known_role CHECK ((role = ANY (ARRAY['user'::text, 'assistant'::text]))),
    CONSTRAINT only_answers_cite CHECK (((role = 'assistant'::text) OR (citations IS NULL)))
);


--
-- Name: chat_sessions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.chat_sessions (
    session_id uuid NOT NULL,
    user_id text,
    chapter_context text,
    user_agent text,
    metadata jsonb,
    started_at timestamp with time zone NOT NULL,
    created_at timestamp with time zone NOT NULL,
    last_activity timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    book text DEFAULT ''::text NOT NULL
);


--
-- Name: deleted_books; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.deleted_books (
    name text NOT NULL,
    deleted_at timestamp with time zone NOT NULL
);


--
-- Name: deleted_sessions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.deleted_sessions (
    session_id uuid NOT NULL,
    deleted_at timestamp with time zone NOT NULL
);


--
-- Name: early_votes; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.early_votes (
    query_id uuid NOT NULL,
    helpful boolean NOT NULL,
    comment text,
    voted_at timestamp with time zone NOT NULL,
    book text DEFAULT ''::text NOT NULL
);


--
-- Name: practice_attempts; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.practice_attempts (
    practice_id uuid NOT NULL,
    item_id uuid NOT NULL,
    book text DEFAULT ''::text NOT NULL,
    learner bytea,
    result text,
    hints integer NOT NULL,
    "timestamp" timestamp with time zone NOT NULL,
    CONSTRAINT known_result CHECK ((result = ANY (ARRAY['right'::text, 'wrong'::text, 'shown'::text])))
);


--
-- Name: practice_counts; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.practice_counts (
    book text DEFAULT ''::text NOT NULL,
    week date NOT NULL,
    item_id uuid NOT NULL,
    attempts integer NOT NULL,
    right_attempts integer NOT NULL
);


--
-- Name: practice_items; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.practice_items (
    book text DEFAULT ''::text NOT NULL,
    id uuid NOT NULL,
    item jsonb NOT NULL,
    created_at timestamp with time zone NOT NULL
);


--
-- Name: practice_sets; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.practice_sets (
    practice_id uuid NOT NULL,
    book text DEFAULT ''::text NOT NULL,
    learner bytea,
    items jsonb NOT NULL,
    created_at timestamp with time zone NOT NULL
);


--
-- Name: practice_tokens; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.practice_tokens (
    id uuid NOT NULL,
    book text DEFAULT ''::text NOT NULL,
    "timestamp" timestamp with time zone NOT NULL,
    tokens_used integer NOT NULL
);


--
-- Name: practice_wrong_choices; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.practice_wrong_choices (
    book text DEFAULT ''::text NOT NULL,
    week date NOT NULL,
    item_id uuid NOT NULL,
    option_key bigint NOT NULL,
    chosen integer NOT NULL
);


--
-- Name: query_logs; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.query_logs (
    query_id uuid NOT NULL,
    session_id uuid,
    answer_id uuid,
    "timestamp" timestamp with time zone NOT NULL,
    outcome text NOT NULL,
    status_code integer NOT NULL,
    response_time_ms integer NOT NULL,
    tokens_used integer NOT NULL,
    input_tokens integer NOT NULL,
    output_tokens integer NOT NULL,
    chunks_retrieved integer NOT NULL,
    avg_similarity_score double precision,
    confidence double precision NOT NULL,
    helpful boolean,
    voted_at timestamp with time zone,
    question_key bigint,
    citation_keys bigint[] NOT NULL,
    citations jsonb NOT NULL,
    question text NOT NULL,
    answer text NOT NULL,
    feedback_comment text,
    retrieved jsonb NOT NULL,
    nearest_section jsonb,
    metadata jsonb,
    embedding_model text,
    question_vector bytea,
    selected_text text,
    page text,
    request_type text,
    standalone_question text,
    standalone_key bigint,
    author_answer_id uuid,
    session_hash bytea,
    attachment text,
    author_answer_placement text,
    near_miss boolean,
    pressed_offer boolean,
    book text DEFAULT ''::text NOT NULL,
    CONSTRAINT counts_from_zero CHECK (((response_time_ms >= 0) AND (tokens_used >= 0) AND (input_tokens >= 0) AND (output_tokens >= 0) AND (chunks_retrieved >= 0))),
    CONSTRAINT known_outcome CHECK ((outcome = ANY (ARRAY['answered'::text, 'declined'::text, 'small_talk'::text, 'failed'::text, 'abandoned'::text]))),
    CONSTRAINT score_range CHECK ((((confidence >= (0)::double precision) AND (confidence <= (1)::double precision)) AND ((avg_similarity_score >= (0)::double precision) AND (avg_similarity_score <= (1)::double precision))))
);


--
-- Data for Name: author_answers; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.author_answers (id, question, other_wordings, answer, url, created_at, updated_at, excluded_wordings, book) FROM stdin;
796bb000-474e-47e1-ae4a-c16dc8035790	When are office hours?	["Can I visit the teacher?"]	On **Mondays**, in the workshop.	https://example.org/hours	2027-01-01 01:42:04.462002+00	2027-01-01 01:42:04.462002+00	[]	
\.


--
-- Data for Name: bookside_version; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.bookside_version (version_num) FROM stdin;
5
\.


--
-- Data for Name: chat_messages; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_messages (message_id, session_id, query_id, role, content, citations, "timestamp", created_at) FROM stdin;
c7138084-6241-5192-97f7-172328363632	25a4a001-b872-4995-9504-94906eda4cbd	909f9168-d637-4fc3-bccf-c7eebef9e6a9	user	What is backlash?	\N	2027-01-01 01:42:03.812163+00	2027-01-01 01:42:04.163806+00
dc9fda00-7881-55ab-9a20-2b47d17f09d1	25a4a001-b872-4995-9504-94906eda4cbd	909f9168-d637-4fc3-bccf-c7eebef9e6a9	assistant	**Gears › Backlash** [1]\n> **Backlash is the small gap between the teeth of two meshing gears.** It makes a joint lag when its motor reverses.	[{"url": "/docs/gears#backlash", "title": "Gears › Backlash", "chapter_id": "gears"}]	2027-01-01 01:42:04.163164+00	2027-01-01 01:42:04.163806+00
231e478c-c74c-5f35-b2b6-372d7e024e43	25a4a001-b872-4995-9504-94906eda4cbd	2267c022-cbcb-49ac-a9a4-ab75f073cf45	user	When does a timing belt skip teeth?	\N	2027-01-01 01:42:04.199565+00	2027-01-01 01:42:04.230433+00
22c810c8-7eb9-5a0d-8d23-975360d0e547	25a4a001-b872-4995-9504-94906eda4cbd	2267c022-cbcb-49ac-a9a4-ab75f073cf45	assistant	**Belts › Tension** [1]\n> **A timing belt skips teeth when its tension is too low.** Tighten the belt by moving the idler pulley outwards.	[{"url": "/docs/belts#tension", "title": "Belts › Tension", "chapter_id": "belts"}]	2027-01-01 01:42:04.229566+00	2027-01-01 01:42:04.230433+00
2fa8352e-5d76-5fd8-9607-ac8261a4228e	85940fb3-45a5-4716-9c79-3659f25639fc	b698c56f-9a5c-47c8-92f4-078ff241f970	user	Wie löte ich <b>激光雷达</b>? '); --	\N	2027-01-01 01:42:04.325573+00	2027-01-01 01:42:04.387509+00
fa7f4140-3624-5df4-9cd1-8d416839acff	85940fb3-45a5-4716-9c79-3659f25639fc	b698c56f-9a5c-47c8-92f4-078ff241f970	assistant	I couldn't find that in this book.	[]	2027-01-01 01:42:04.386574+00	2027-01-01 01:42:04.387509+00
\.


--
-- Data for Name: chat_sessions; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_sessions (session_id, user_id, chapter_context, user_agent, metadata, started_at, created_at, last_activity, expires_at, book) FROM stdin;
25a4a001-b872-4995-9504-94906eda4cbd	reader-7	belts	python-httpx/0.29.0	{"course": "R1"}	2027-01-01 01:42:03.812163+00	2027-01-01 01:42:04.163806+00	2027-01-01 01:42:04.199565+00	2999-01-01 00:00:00+00	
85940fb3-45a5-4716-9c79-3659f25639fc	\N	\N	python-httpx/0.29.0	\N	2027-01-01 01:42:04.325573+00	2027-01-01 01:42:04.387509+00	2027-01-01 01:42:04.325573+00	2999-01-01 00:00:00+00	
\.


--
-- Data for Name: deleted_books; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.deleted_books (name, deleted_at) FROM stdin;
\.


--
-- Data for Name: deleted_sessions; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.deleted_sessions (session_id, deleted_at) FROM stdin;
4a14ca43-2105-4f0d-b862-64a7023a35a6	2027-01-01 01:42:04.434998+00
\.


--
-- Data for Name: early_votes; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.early_votes (query_id, helpful, comment, voted_at, book) FROM stdin;
64b9303f-9cac-4a1e-be0f-f674c5c4f32d	f	Its turn never came	2027-01-01 01:42:04.447135+00	
\.


--
-- Data for Name: practice_attempts; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.practice_attempts (practice_id, item_id, book, learner, result, hints, "timestamp") FROM stdin;
\.


--
-- Data for Name: practice_counts; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.practice_counts (book, week, item_id, attempts, right_attempts) FROM stdin;
\.


--
-- Data for Name: practice_items; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.practice_items (book, id, item, created_at) FROM stdin;
\.


--
-- Data for Name: practice_sets; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.practice_sets (practice_id, book, learner, items, created_at) FROM stdin;
\.


--
-- Data for Name: practice_tokens; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.practice_tokens (id, book, "timestamp", tokens_used) FROM stdin;
\.


--
-- Data for Name: practice_wrong_choices; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.practice_wrong_choices (book, week, item_id, option_key, chosen) FROM stdin;
\.


--
-- Data for Name: query_logs; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.query_logs (query_id, session_id, answer_id, "timestamp", outcome, status_code, response_time_ms, tokens_used, input_tokens, output_tokens, chunks_retrieved, avg_similarity_score, confidence, helpful, voted_at, question_key, citation_keys, citations, question, answer, feedback_comment, retrieved, nearest_section, metadata, embedding_model, question_vector, selected_text, page, request_type, standalone_question, standalone_key, author_answer_id, session_hash, attachment, author_answer_placement, near_miss, pressed_offer, book) FROM stdin;
909f9168-d637-4fc3-bccf-c7eebef9e6a9	25a4a001-b872-4995-9504-94906eda4cbd	b4e6a72d-ff6d-467e-bf41-8a16b151494c	2027-01-01 01:42:03.812163+00	answered	200	351	0	0	0	2	0.301	0.9663	\N	\N	-6161400100483171650	{-7986768292589846044}	[{"url": "/docs/gears#backlash", "title": "Gears › Backlash", "chapter_id": "gears"}]	What is backlash?	**Gears › Backlash** [1]\n> **Backlash is the small gap between the teeth of two meshing gears.** It makes a joint lag when its motor reverses.	\N	[{"id": "3c7a01fd-2a7f-5605-b217-1874ef40f2d7", "mark": 1, "rank": 1, "cited": true, "score": 0.4989}, {"id": "c4c8857b-8b98-503a-b8f9-65e6f087bdfc", "mark": 0, "rank": 2, "cited": false, "score": 0.1031}]	{"url": "/docs/gears#backlash", "title": "Gears › Backlash", "chapter_id": "gears"}	{"course": "R1"}	all-MiniLM-L6-v2	\\xd4aacda14f232e96f3a8c52a2427ed2903a4c69b0e2ceda8dd2374ac21ac37a70a2c36a70ca9ff1f23a2a62d64a9c72b819e371fd7a8d72c422066ab6b9e38aa09a88ea4d2ab8923b9286c242c2aaaa593a83ead54a841ae0a2d46a429a05c25a2a935a8942965aad529ad0c2da142a2d72ab599962aeda9bf1882a71cada52d2d1d4faa8324ec28ad29dea803292bacf826ffaac12612acd8a7ef931d9e0425d02db8a8f5a417a967a372a9eaa0a72186a69c2d23a43b28182c702b7caefa1652aaafad042ef130ceac96233cad08a206a4e1ae77ad392465aba7a052a828a82aa9faab642a38a6f02c10a515a47627d628920d1eae811cba20c52560ad0080e72988a8cead062393a4aaa6a7a2e69f14a902ac9a2bfa2705255d2aa22a26ac4fabd02aaf05f5a6f6a7872e81a38c2cacae7e2357aadd9c5b26b72855a8bb280629b4a87f24032818267cac1f20a725111a691da3ad151d6a28b22ced2574ad3b188d267a2cc725672edf2b5024f99b63a85ca1c928c72456a8482fd9124e25b0ac5c2a2326ef2771ab6a9f5faceba28aac782875a921a85f21902aa42ec4ac87aa8c29272bc9a83025e923b42641a4232ed897f6abf62249203a2dbb2600009ca2c21c3bb0ff2e7ca55ba66cacad2d952ba024e4a9fea82027ef2b4b2aceb0ad2bcf2a29aa2c9dc52d10a4b2ac7faabca761a8d0abc4a6e52c6ea8042630ab68a5602b2525532f7aa8b5240cac9cab08aa33aac1ab7e2f2b206a281b1c29206d255eac2fa7e02ce72e5d2df0a11cac6a2e8aa936a9cc2c6826ada490aaa698402e99a6a9a631b0fda990261f284b2714a437ae82264428f3ae222451a4d82cb5aab9965228ff2768a848212fae629f1aa581a5a02751ae519f32a5c1a30080ef901ca5541dab29352b3d2fd72a28ab522984a685283b0fb02950271fa24529d911dc2771a83820aca76518b92f4bada4263c20f628ed2e081eaf9b18a687adf8a54b22999e5330101d53a64d260ba445a10e22bf2eaf28a4a1ac27a1a41b2bdfa4fcabc6a5fba6a3a3862bf79bdb25032901a6dfab1528612d4ba9732d522b	\N	\N	explain	\N	\N	\N	\\x5de374f8142e26202fd1347d38ee2e05	\N	\N	f	f	
2267c022-cbcb-49ac-a9a4-ab75f073cf45	25a4a001-b872-4995-9504-94906eda4cbd	47ad94d0-5c3f-4657-86ed-2d37819ad8fc	2027-01-01 01:42:04.199565+00	answered	200	30	0	0	0	2	0.5084	0.9788	f	2027-01-01 01:42:04.26196+00	2184822369573571002	{2785278427002503077}	[{"url": "/docs/belts#tension", "title": "Belts › Tension", "chapter_id": "belts"}]	When does a timing belt skip teeth?	**Belts › Tension** [1]\n> **A timing belt skips teeth when its tension is too low.** Tighten the belt by moving the idler pulley outwards.	How low? My session is [key]	[{"id": "c4c8857b-8b98-503a-b8f9-65e6f087bdfc", "mark": 1, "rank": 1, "cited": true, "score": 0.6564}, {"id": "3c7a01fd-2a7f-5605-b217-1874ef40f2d7", "mark": 0, "rank": 2, "cited": false, "score": 0.3604}]	{"url": "/docs/belts#tension", "title": "Belts › Tension", "chapter_id": "belts"}	\N	all-MiniLM-L6-v2	\\xe0a45e2c32232ba549aeffa4d1a988a8a82a73aab22edd21222462a727a10aa1c72af028102990ad37261e2a60224c291caf53a0fbae1c25f929b32259ad2aad9521602672a410a38c2c0c2eeb29832a472174a52827749cbd2c4b2a5814e22718af65a718a178a360a324248d9f642c169f6b2e32252a1f95259fa5b3b18a2d379cd32a6d2880aa5b2ca42e3f1e45a825a7122c6929cca65c2f1d2a2b9b1fad35ad8aac742942a4a42ba8a90b26ff2193a9d49d2620fea92ca9c0aaab28212abc236a2bdd231b28aba83fa979ac302fd3231c2837a94427dca96226ea2b7f2bb72dc0a64ba40ba4aeaa3d2825286f2ab5ac32a57b9923acd7a9751b109500803eaa8bae05a288af01ae20a579a482abc527d52cb42ab6b073a9e8ace6296da1b12157a4a1acba2996a70aaa5baafa2a4120e11ce42842ab2494f626d9a7a428d72720288a27b22c062890a7bf297ca412a7d11b6ea809ad04ab48aec92cf92a952b2f2c9a2ac92bbe2c5a28daa13626d328c8a9feac742929229ea9f82be22385a9242a341ef998f79a97a6c0a82ba88fadcea55fa887a04e2d7b28f32605a03d28b09251a5ef2704268d26b826cdaa832cbba91b28aca9ac19962dc42a0000442d1c9d302ea82f652bd4292caab92d8ca537284a2eb8a4f6a795114429db27132bcaa4f6245d207d2e6fa8ffaa27a846a7da28e6ace423bfab8eab9ba1012a19aae910afa92c29baab262dbda62019672a522b652a9e2d8aac1429b52eb72094add62dce20452a8823811383a54129af2b2aad27a972a33b988ba43d283badb625e099ad2df51e89a0fda7bd29e52890a494ac35a98f25248ce1ae57a836a707a8e49d26289e2589ac182c81ad6720aaa502a3c9271b29592a0228921f00809323e5291fab60a7779cd51fb9254f22eea948a93d30e71af320cea5c7a9f4ab6aa5bda311ae32acf3acd5a33e2a9da056a9c2a1fc9fbc30bb2a06a72ca22f2c19a95baca0af8da1059e2b2a3b1ce7a18f2abaae3829552deaaa8ba21f98e92313a2c7261dab339c17133aa250a35627e926aca9359cdd2543ad21ae04282ca9	\N	belts	question	\N	\N	\N	\\x5de374f8142e26202fd1347d38ee2e05	\N	\N	f	f	
b698c56f-9a5c-47c8-92f4-078ff241f970	85940fb3-45a5-4716-9c79-3659f25639fc	82d4c744-f43a-4ec7-9dc7-949adeddc24e	2027-01-01 01:42:04.325573+00	declined	200	61	0	0	0	2	0.0056	0.0596	\N	\N	-5117496212670040367	{}	[]	Wie löte ich <b>激光雷达</b>? '); --	I couldn't find that in this book.	\N	[{"id": "3c7a01fd-2a7f-5605-b217-1874ef40f2d7", "mark": 0, "rank": 1, "cited": false, "score": 0.0112}, {"id": "c4c8857b-8b98-503a-b8f9-65e6f087bdfc", "mark": 0, "rank": 2, "cited": false, "score": 0.0}]	{"url": "/docs/gears#backlash", "title": "Gears › Backlash", "chapter_id": "gears"}	\N	all-MiniLM-L6-v2	\\xaeac352c6b2a461b48a48c295631dd2c8ca004aa082e8bad842a93a07ba48d2c27a4b4243fade4218823fd106926dea44a1801243f2a31a8682a3aa6a229e829caad719d652c7ba62e228dae3da57a28c4ac6d97d3a58ea79dac272be52ae42552aee7aa27ac1fadfc1f6628e127512ab12c20a8fb191cad21a66e139b207ea28da91a2d582cf7a277a2c5969329fca7b3a7bcabbaaf7da81b1c9b2488a8a3aff62ceba8a026752c252d3229b5a077a5eea96927bfa462216cadd52be0aa84a8e02b5bad35a4282bc725b2aaf624c129d1afb4ab0fa14724bc28982ad22de2ae2c942cae9d2606a7902900ac47b0cb29452b232caca8869af024a6a9aa2a0080af28e6a457ac21ac45a8c6297dab519a8baff3a8e3a8c725d5ab6ea6ef2b22a8992d3f95852c66a650ab4028c5978a2ce29803ac572c7e9828a23b205126f69b21275ba174acf2a9aba8882a0c2583a934a3e78941ad651df1296b2c18ac18a9cfa68eabb2ad77a4bd210c30002d5228baa7d024ff18091deb29b1252728f6a42ba93da734173129d1a4f699f5ac64211e2ee429f5a5d88dcba7782c06ac9724efabd7ab3e26bfabad20f22c92290d9bafa9601d18a89228ef2ae6a9f0aa00809c29792bcfa5a028f3245f23a8a6c80d32a9262dfba5f01e461ef1a74024ed28a79dd3289b10189d299f38ad8dab8ca047b04828e12c3c1090a6962880a068280ea187a35d99ca23a9285a9cb6a2ec2bddadae253d2a0aa4dea7b121c4af2ba973a53cafc71fc29fcf2a40a83a2412a87927cba79ba11e2ab32c171ee42479242822bfa321ab9ea9992c7c21d629f524632c712cc4a19422179d6e2e68299d242aa9e327a321cfa753a16bae01a81ea44da0b3af629d662ca7212dae3a26008005a39fafcc280aaccb2a9fae16296e2e03a174a317a52123eda5502cf1a48c2d00a641ac7b2724acb52b67acc6a449288faa192e5fa97725bdac1a1e6f29052b97248394fd9649a11ca12f2c7cacac2d7e25e494002c3124712e4baa532c6524d6a28e2b3ba8fe277aa7de2842af0b28242bd9293024c11c5530cd2abbaca0a4	\N	\N	question	\N	\N	\N	\\x486dabc10dcb686937d72f34de38707e	\N	\N	f	f	
15ea7f38-f7a9-4f4d-bd46-6f6f3ba4eaad	\N	c0d520bd-52ce-4e0e-964e-4be2ca9c6344	2027-01-01 01:42:04.399926+00	answered	200	24	0	0	0	2	0.41995	0.6332	\N	\N	\N	{2785278427002503077}	[{"url": "/docs/belts#tension", "title": "Belts › Tension", "chapter_id": "belts"}]			\N	[]	\N	\N	all-MiniLM-L6-v2	\N	\N	\N	explain	\N	\N	\N	\N	\N	\N	f	f	
\.


--
-- Name: author_answers author_answers_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.author_answers
    ADD CONSTRAINT author_answers_pkey PRIMARY KEY (id);


--
-- Name: bookside_version bookside_version_pkc; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.bookside_version
    ADD CONSTRAINT bookside_version_pkc PRIMARY KEY (version_num);


--
-- Name: chat_messages chat_messages_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_messages
    ADD CONSTRAINT chat_messages_pkey PRIMARY KEY (message_id);


--
-- Name: chat_sessions chat_sessions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_sessions
    ADD CONSTRAINT chat_sessions_pkey PRIMARY KEY (session_id);


--
-- Name: deleted_books deleted_books_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.deleted_books
    ADD CONSTRAINT deleted_books_pkey PRIMARY KEY (name);


--
-- Name: deleted_sessions deleted_sessions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.deleted_sessions
    ADD CONSTRAINT deleted_sessions_pkey PRIMARY KEY (session_id);


--
-- Name: early_votes early_votes_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.early_votes
    ADD CONSTRAINT early_votes_pkey PRIMARY KEY (query_id);


--
-- Name: practice_attempts practice_attempts_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.practice_attempts
    ADD CONSTRAINT practice_attempts_pkey PRIMARY KEY (practice_id, item_id);


--
-- Name: practice_counts practice_counts_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.practice_counts
    ADD CONSTRAINT practice_counts_pkey PRIMARY KEY (book, week, item_id);


--
-- Name: practice_items practice_items_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.practice_items
    ADD CONSTRAINT practice_items_pkey PRIMARY KEY (book, id);


--
-- Name: practice_sets practice_sets_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.practice_sets
    ADD CONSTRAINT practice_sets_pkey PRIMARY KEY (practice_id);


--
-- Name: practice_tokens practice_tokens_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.practice_tokens
    ADD CONSTRAINT practice_tokens_pkey PRIMARY KEY (id);


--
-- Name: practice_wrong_choices practice_wrong_choices_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.practice_wrong_choices
    ADD CONSTRAINT practice_wrong_choices_pkey PRIMARY KEY (book, week, item_id, option_key);


--
-- Name: query_logs query_logs_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.query_logs
    ADD CONSTRAINT query_logs_pkey PRIMARY KEY (query_id);


--
-- Name: ix_chat_messages_citations; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_chat_messages_citations ON public.chat_messages USING gin (citations);


--
-- Name: ix_chat_messages_session; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_chat_messages_session ON public.chat_messages USING btree (session_id, "timestamp");


--
-- Name: ix_chat_sessions_expires_at; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_chat_sessions_expires_at ON public.chat_sessions USING btree (expires_at);


--
-- Name: ix_chat_sessions_started_at; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_chat_sessions_started_at ON public.chat_sessions USING btree (started_at);


--
-- Name: ix_deleted_sessions_deleted_at; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_deleted_sessions_deleted_at ON public.deleted_sessions USING btree (deleted_at);


--
-- Name: ix_practice_attempts_learner; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_practice_attempts_learner ON public.practice_attempts USING btree (learner, "timestamp");


--
-- Name: ix_practice_attempts_linked; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_practice_attempts_linked ON public.practice_attempts USING btree ("timestamp") WHERE (learner IS NOT NULL);


--
-- Name: ix_practice_attempts_timestamp; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_practice_attempts_timestamp ON public.practice_attempts USING btree ("timestamp");


--
-- Name: ix_practice_sets_created_at; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_practice_sets_created_at ON public.practice_sets USING btree (created_at);


--
-- Name: ix_practice_sets_learner; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_practice_sets_learner ON public.practice_sets USING btree (learner);


--
-- Name: ix_practice_tokens_timestamp; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_practice_tokens_timestamp ON public.practice_tokens USING btree ("timestamp");


--
-- Name: ix_query_logs_by_author; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_query_logs_by_author ON public.query_logs USING btree ("timestamp", author_answer_id) WHERE (author_answer_id IS NOT NULL);


--
-- Name: ix_query_logs_commented; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_query_logs_commented ON public.query_logs USING btree ("timestamp") WHERE (feedback_comment IS NOT NULL);


--
-- Name: ix_query_logs_declined; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_query_logs_declined ON public.query_logs USING btree ("timestamp", helpful, request_type, question_key, standalone_key, book) WHERE (outcome = 'declined'::text);


--
-- Name: ix_query_logs_question; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_query_logs_question ON public.query_logs USING btree (question_key, "timestamp");


--
-- Name: ix_query_logs_session; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_query_logs_session ON public.query_logs USING btree (session_id, "timestamp");


--
-- Name: ix_query_logs_session_hash; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_query_logs_session_hash ON public.query_logs USING btree (session_hash);


--
-- Name: ix_query_logs_timestamp; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_query_logs_timestamp ON public.query_logs USING btree ("timestamp", outcome, helpful, response_time_ms, tokens_used, question_key, citation_keys, book);


--
-- Name: ix_query_logs_unanswered; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_query_logs_unanswered ON public.query_logs USING btree ("timestamp", outcome) WHERE ((outcome = 'failed'::text) OR (outcome = 'abandoned'::text));


--
-- Name: ix_query_logs_voted; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_query_logs_voted ON public.query_logs USING btree ("timestamp", helpful) WHERE (helpful IS NOT NULL);


--
-- Name: chat_messages chat_messages_session_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.chat_messages
    ADD CONSTRAINT chat_messages_session_id_fkey FOREIGN KEY (session_id) REFERENCES public.chat_sessions(session_id) ON DELETE CASCADE;


--
-- Name: query_logs query_logs_session_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.query_logs
    ADD CONSTRAINT query_logs_session_id_fkey FOREIGN KEY (session_id) REFERENCES public.chat_sessions(session_id) ON DELETE SET NULL;


--
-- PostgreSQL database dump complete
--

\unrestrict ZOz2PdxmTr3jErOcRQ7e8ITBUTbOOCpVnfMBoiREJN0y4TeJyxM4lHavnhm63TB

