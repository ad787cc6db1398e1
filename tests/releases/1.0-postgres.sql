--
-- PostgreSQL database dump
--

\restrict vwVWTQpbbnSOYHjlifohrUynpJP0bevrhVipllXQYxsoAPpZtgvHD3BRMJMgT9g

-- Dumped from database version 15.20 (Debian 15.20-0+deb12u1)
-- Dumped by pg_dump version 15.20 (Debian 15.20-0+deb12u1)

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
    expires_at timestamp with time zone NOT NULL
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
    voted_at timestamp with time zone NOT NULL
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
    CONSTRAINT counts_from_zero CHECK (((response_time_ms >= 0) AND (tokens_used >= 0) AND (input_tokens >= 0) AND (output_tokens >= 0) AND (chunks_retrieved >= 0))),
    CONSTRAINT known_outcome CHECK ((outcome = ANY (ARRAY['answered'::text, 'declined'::text, 'small_talk'::text, 'failed'::text, 'abandoned'::text]))),
    CONSTRAINT score_range CHECK ((((confidence >= (0)::double precision) AND (confidence <= (1)::double precision)) AND ((avg_similarity_score >= (0)::double precision) AND (avg_similarity_score <= (1)::double precision))))
);


--
-- Data for Name: bookside_version; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.bookside_version (version_num) FROM stdin;
1
\.


--
-- Data for Name: chat_messages; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_messages (message_id, session_id, query_id, role, content, citations, "timestamp", created_at) FROM stdin;
99a8c8be-16c9-5b1c-9120-385ec7f3b452	0c5b7544-c6a0-46f1-9bff-2983304c82c3	bc6fb362-61ab-4ae9-8063-426307b42ce6	user	What is backlash?	\N	2026-12-26 09:06:27.50498+00	2026-12-26 09:06:27.528824+00
7dc95900-4796-53b0-a028-8d6bee1e0ac8	0c5b7544-c6a0-46f1-9bff-2983304c82c3	bc6fb362-61ab-4ae9-8063-426307b42ce6	assistant	Backlash is the small gap between the teeth of two meshing gears. It makes a joint lag when its motor reverses. [1]	[{"url": "/docs/gears#backlash", "title": "Gears › Backlash", "chapter_id": "gears"}]	2026-12-26 09:06:27.526981+00	2026-12-26 09:06:27.528824+00
841e9878-1479-524c-9f5e-52661741db10	0c5b7544-c6a0-46f1-9bff-2983304c82c3	af7aeb51-4738-42ee-adab-eabb10e81ebb	user	When does a timing belt skip teeth?	\N	2026-12-26 09:06:27.578822+00	2026-12-26 09:06:27.599032+00
de592681-c2f6-5f51-9479-112bd5c35491	0c5b7544-c6a0-46f1-9bff-2983304c82c3	af7aeb51-4738-42ee-adab-eabb10e81ebb	assistant	A timing belt skips teeth when its tension is too low. Tighten the belt by moving the idler pulley outwards. [1]	[{"url": "/docs/belts#tension", "title": "Belts › Tension", "chapter_id": "belts"}]	2026-12-26 09:06:27.594823+00	2026-12-26 09:06:27.599032+00
969e931b-bab4-5cea-986c-4fcd74afd531	8d6c43e1-6d40-47b5-8638-fda775bb3f20	4a10e00e-90b2-4d6f-8b06-2c2d04a74357	user	Wie löte ich <b>激光雷达</b>? '); --	\N	2026-12-26 09:06:27.659806+00	2026-12-26 09:06:27.683267+00
454b133f-8119-5f69-ba6d-165e3d70d5b7	8d6c43e1-6d40-47b5-8638-fda775bb3f20	4a10e00e-90b2-4d6f-8b06-2c2d04a74357	assistant	I couldn't find that in this book.	[]	2026-12-26 09:06:27.679807+00	2026-12-26 09:06:27.683267+00
\.


--
-- Data for Name: chat_sessions; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.chat_sessions (session_id, user_id, chapter_context, user_agent, metadata, started_at, created_at, last_activity, expires_at) FROM stdin;
0c5b7544-c6a0-46f1-9bff-2983304c82c3	reader-7	belts	python-httpx/0.29.0	{"course": "R1"}	2026-12-26 09:06:27.50498+00	2026-12-26 09:06:27.528824+00	2026-12-26 09:06:27.578822+00	2999-01-01 00:00:00+00
8d6c43e1-6d40-47b5-8638-fda775bb3f20	\N	\N	python-httpx/0.29.0	\N	2026-12-26 09:06:27.659806+00	2026-12-26 09:06:27.683267+00	2026-12-26 09:06:27.659806+00	2999-01-01 00:00:00+00
\.


--
-- Data for Name: deleted_sessions; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.deleted_sessions (session_id, deleted_at) FROM stdin;
fd0a2208-0ef2-4ba9-89e2-018944d315d7	2026-12-26 09:06:27.732352+00
\.


--
-- Data for Name: early_votes; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.early_votes (query_id, helpful, comment, voted_at) FROM stdin;
0126b843-b1ce-4b0e-80d0-84ed37b8f950	f	Its turn never came	2026-12-26 09:06:27.743775+00
\.


--
-- Data for Name: query_logs; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.query_logs (query_id, session_id, answer_id, "timestamp", outcome, status_code, response_time_ms, tokens_used, input_tokens, output_tokens, chunks_retrieved, avg_similarity_score, confidence, helpful, voted_at, question_key, citation_keys, citations, question, answer, feedback_comment, retrieved, nearest_section, metadata, embedding_model, question_vector) FROM stdin;
bc6fb362-61ab-4ae9-8063-426307b42ce6	0c5b7544-c6a0-46f1-9bff-2983304c82c3	0239364d-d571-4e25-9d89-7f0256a944d5	2026-12-26 09:06:27.50498+00	answered	200	22	0	0	0	2	0.301	0.9673	\N	\N	-6161400100483171650	{-7986768292589846044}	[{"url": "/docs/gears#backlash", "title": "Gears › Backlash", "chapter_id": "gears"}]	What is backlash?	Backlash is the small gap between the teeth of two meshing gears. It makes a joint lag when its motor reverses. [1]	\N	[{"id": "3c7a01fd-2a7f-5605-b217-1874ef40f2d7", "mark": 1, "rank": 1, "cited": true, "score": 0.4989}, {"id": "c4c8857b-8b98-503a-b8f9-65e6f087bdfc", "mark": 0, "rank": 2, "cited": false, "score": 0.1031}]	{"url": "/docs/gears#backlash", "title": "Gears › Backlash", "chapter_id": "gears"}	{"course": "R1"}	all-MiniLM-L6-v2	\\xd4aacda14f232e96f3a8c52a2427ed2903a4c69b0e2ceda8dd2374ac21ac37a70a2c36a70ca9ff1f23a2a62d64a9c72b819e371fd7a8d72c422066ab6b9e38aa09a88ea4d2ab8923b9286c242c2aaaa593a83ead54a841ae0a2d46a429a05c25a2a935a8942965aad529ad0c2da142a2d72ab599962aeda9bf1882a71cada52d2d1d4faa8324ec28ad29dea803292bacf826ffaac12612acd8a7ef931d9e0425d02db8a8f5a417a967a372a9eaa0a72186a69c2d23a43b28182c702b7caefa1652aaafad042ef130ceac96233cad08a206a4e1ae77ad392465aba7a052a828a82aa9faab642a38a6f02c10a515a47627d628920d1eae811cba20c52560ad0080e72988a8cead062393a4aaa6a7a2e69f14a902ac9a2bfa2705255d2aa22a26ac4fabd02aaf05f5a6f6a7872e81a38c2cacae7e2357aadd9c5b26b72855a8bb280629b4a87f24032818267cac1f20a725111a691da3ad151d6a28b22ced2574ad3b188d267a2cc725672edf2b5024f99b63a85ca1c928c72456a8482fd9124e25b0ac5c2a2326ef2771ab6a9f5faceba28aac782875a921a85f21902aa42ec4ac87aa8c29272bc9a83025e923b42641a4232ed897f6abf62249203a2dbb2600009ca2c21c3bb0ff2e7ca55ba66cacad2d952ba024e4a9fea82027ef2b4b2aceb0ad2bcf2a29aa2c9dc52d10a4b2ac7faabca761a8d0abc4a6e52c6ea8042630ab68a5602b2525532f7aa8b5240cac9cab08aa33aac1ab7e2f2b206a281b1c29206d255eac2fa7e02ce72e5d2df0a11cac6a2e8aa936a9cc2c6826ada490aaa698402e99a6a9a631b0fda990261f284b2714a437ae82264428f3ae222451a4d82cb5aab9965228ff2768a848212fae629f1aa581a5a02751ae519f32a5c1a30080ef901ca5541dab29352b3d2fd72a28ab522984a685283b0fb02950271fa24529d911dc2771a83820aca76518b92f4bada4263c20f628ed2e081eaf9b18a687adf8a54b22999e5330101d53a64d260ba445a10e22bf2eaf28a4a1ac27a1a41b2bdfa4fcabc6a5fba6a3a3862bf79bdb25032901a6dfab1528612d4ba9732d522b
af7aeb51-4738-42ee-adab-eabb10e81ebb	0c5b7544-c6a0-46f1-9bff-2983304c82c3	9614e36e-114a-4e38-bfb5-3da1e1566fbe	2026-12-26 09:06:27.578822+00	answered	200	16	0	0	0	2	0.5084	0.9492	f	2026-12-26 09:06:27.635453+00	2184822369573571002	{2785278427002503077}	[{"url": "/docs/belts#tension", "title": "Belts › Tension", "chapter_id": "belts"}]	When does a timing belt skip teeth?	A timing belt skips teeth when its tension is too low. Tighten the belt by moving the idler pulley outwards. [1]	How low? My session is 0c5b7544-c6a0-46f1-9bff-2983304c82c3	[{"id": "c4c8857b-8b98-503a-b8f9-65e6f087bdfc", "mark": 1, "rank": 1, "cited": true, "score": 0.6564}, {"id": "3c7a01fd-2a7f-5605-b217-1874ef40f2d7", "mark": 0, "rank": 2, "cited": false, "score": 0.3604}]	{"url": "/docs/belts#tension", "title": "Belts › Tension", "chapter_id": "belts"}	\N	all-MiniLM-L6-v2	\\xe0a45e2c32232ba549aeffa4d1a988a8a82a73aab22edd21222462a727a10aa1c72af028102990ad37261e2a60224c291caf53a0fbae1c25f929b32259ad2aad9521602672a410a38c2c0c2eeb29832a472174a52827749cbd2c4b2a5814e22718af65a718a178a360a324248d9f642c169f6b2e32252a1f95259fa5b3b18a2d379cd32a6d2880aa5b2ca42e3f1e45a825a7122c6929cca65c2f1d2a2b9b1fad35ad8aac742942a4a42ba8a90b26ff2193a9d49d2620fea92ca9c0aaab28212abc236a2bdd231b28aba83fa979ac302fd3231c2837a94427dca96226ea2b7f2bb72dc0a64ba40ba4aeaa3d2825286f2ab5ac32a57b9923acd7a9751b109500803eaa8bae05a288af01ae20a579a482abc527d52cb42ab6b073a9e8ace6296da1b12157a4a1acba2996a70aaa5baafa2a4120e11ce42842ab2494f626d9a7a428d72720288a27b22c062890a7bf297ca412a7d11b6ea809ad04ab48aec92cf92a952b2f2c9a2ac92bbe2c5a28daa13626d328c8a9feac742929229ea9f82be22385a9242a341ef998f79a97a6c0a82ba88fadcea55fa887a04e2d7b28f32605a03d28b09251a5ef2704268d26b826cdaa832cbba91b28aca9ac19962dc42a0000442d1c9d302ea82f652bd4292caab92d8ca537284a2eb8a4f6a795114429db27132bcaa4f6245d207d2e6fa8ffaa27a846a7da28e6ace423bfab8eab9ba1012a19aae910afa92c29baab262dbda62019672a522b652a9e2d8aac1429b52eb72094add62dce20452a8823811383a54129af2b2aad27a972a33b988ba43d283badb625e099ad2df51e89a0fda7bd29e52890a494ac35a98f25248ce1ae57a836a707a8e49d26289e2589ac182c81ad6720aaa502a3c9271b29592a0228921f00809323e5291fab60a7779cd51fb9254f22eea948a93d30e71af320cea5c7a9f4ab6aa5bda311ae32acf3acd5a33e2a9da056a9c2a1fc9fbc30bb2a06a72ca22f2c19a95baca0af8da1059e2b2a3b1ce7a18f2abaae3829552deaaa8ba21f98e92313a2c7261dab339c17133aa250a35627e926aca9359cdd2543ad21ae04282ca9
4a10e00e-90b2-4d6f-8b06-2c2d04a74357	8d6c43e1-6d40-47b5-8638-fda775bb3f20	54538800-571a-4d3b-9f57-6241c97371ce	2026-12-26 09:06:27.659806+00	declined	200	20	0	0	0	2	0.01105	0.0045	\N	\N	-5117496212670040367	{}	[]	Wie löte ich <b>激光雷达</b>? '); --	I couldn't find that in this book.	\N	[{"id": "3c7a01fd-2a7f-5605-b217-1874ef40f2d7", "mark": 0, "rank": 1, "cited": false, "score": 0.0221}, {"id": "c4c8857b-8b98-503a-b8f9-65e6f087bdfc", "mark": 0, "rank": 2, "cited": false, "score": 0.0}]	{"url": "/docs/gears#backlash", "title": "Gears › Backlash", "chapter_id": "gears"}	\N	all-MiniLM-L6-v2	\\x42adfd2be12cefa22f1d852a8230262cc3999ba8162e9ead50292522a2a9b72cf5a88c1d2bac842876257d9e282205a927210624752ae9a8552a9da7f2268b2a1dade31c242c56a59820bbaedaa93127f7ac19895aa16baa5cab532a0e2adf2156b02dabb2accbacd628fa258329d42bd52cf0a5e8a22eaa349fa61767a7f11a1dabfe2ca02a469fbba62927b227b5a858a836aa59ae66a6cfa4ad257ba965afd62ebda5b529262beb2c892a769479a8d5a94c24c5aadd1e8bad3f2c4baca5a9302c5caae1a54f2a2e2619a801292f2a56afaca995a3962615216f2a962c9badba2772ad1126cca96f276ba904affb28962bb12b53a7e4266d26b5a62b2a0000b1266b1abeac50a8c9a85c2877acd2a4e5afe8a7fba81021d0acc99f822cb8a8372eaca81c2c53a755a9b9259aa35b2c60a8bda9c82c4aa986a7031b7d2a33a2021e9ba4dead53a574a669247c23eaa988a36c192fad5020c0291f2b29acd2aa819756addfaf9517509d1a2fa12b892943a47f27ea18862452231525f22100a7a9a5f7a50121c425cda8ad94aeadea25822dda247ca4aba110aafa2b79aace1d88aa4dab9918f8abde1a1d2d522c87a9e5a9e6224b172b29b4261fa939a80080582c1528f4a7f4296ba0d62837a74c1d30ac852d50a814132996b2aaa895fc29eda14f2364a1a4a2959c87ac6cab17270bb03428912c242782a5e128cf9e9d2280a227a44e20a725af181327cea63d2ed1ad8021f82819aae6a6ca1fe9afc3a74b9a26b02c2261a444291fa86a23e6a7a528e8a8cb18452b622b3a1f1225b425d520cca537aa8ea9832ba022e32cba29cd26fa2c03113c98d920b62f3f29ec1f67aae0239927cca7e62216ae7ca370a5b290b6ae6ca4262e9c237eac41290080c7a5aaaf7429dcabd22b3baf362a382ddba34fa85da88f2969aa332d4824382dfaa650a74f29f3a9f5278fac25aa982400adc02e4ba890262fac2f9b0c299e2c9c2517253b9cff2246a69c2c87ad542d8126689e922c8b24252fc5aaf92bf325b28fd52978a92b253da7042ab1add526642a0d288b25292566307028faac0aa4
5172a29d-7810-4d3a-855a-91924e6b51c4	\N	7144eb7a-1016-4b82-ba54-08697904ab09	2026-12-26 09:06:27.695631+00	answered	200	14	0	0	0	2	0.4203	0.8786	\N	\N	\N	{2785278427002503077}	[{"url": "/docs/belts#tension", "title": "Belts › Tension", "chapter_id": "belts"}]			\N	[{"id": "c4c8857b-8b98-503a-b8f9-65e6f087bdfc", "mark": 1, "rank": 1, "cited": true, "score": 0.4657}, {"id": "3c7a01fd-2a7f-5605-b217-1874ef40f2d7", "mark": 0, "rank": 2, "cited": false, "score": 0.3749}]	{"url": "/docs/belts#tension", "title": "Belts › Tension", "chapter_id": "belts"}	\N	all-MiniLM-L6-v2	\N
\.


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
-- Name: ix_query_logs_session; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_query_logs_session ON public.query_logs USING btree (session_id, "timestamp");


--
-- Name: ix_query_logs_timestamp; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_query_logs_timestamp ON public.query_logs USING btree ("timestamp", outcome, helpful, response_time_ms, tokens_used, question_key, citation_keys);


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

\unrestrict vwVWTQpbbnSOYHjlifohrUynpJP0bevrhVipllXQYxsoAPpZtgvHD3BRMJMgT9g

