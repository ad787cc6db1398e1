/** Practice, in place of the conversation: choosing a set, going through it, and its score. */
import type { Block } from "../blocks";
import { call } from "../chat/api";
import type { Child } from "../dom";
import { form } from "../parts/form";
import type * as Rich from "../parts/rich";
import type { Source } from "../reply";
import type { Shell } from "../shell";
import { newUuid } from "../uuid";
import { PRACTICE, type Words } from "../words";
import { type Attempt, LETTERS, itemView } from "./item";
import { type Marked, type PracticeSet, learnerKey, loadLearner } from "./state";

export { default as styles } from "./practice.css";

const MAX_ITEMS = 20;

export interface Context {
  shell: Shell;
  words: Words;
  /** The conversation, after which this goes. */
  log: HTMLElement;
  prose(blocks: Block[]): (Node | string)[];
  sections(label: string, sources: Source[]): Child;
  announce(text: string): void;
  /** Shows practice, or the conversation. */
  show(practising: boolean): void;
}

export function practice({ shell, words, log, prose, sections, announce, show }: Context) {
  const { state, gateway, host } = shell;
  const { button, fill, h } = shell.dom;
  const own = shell.words(PRACTICE);
  const outOf = (word: "progress" | "score", n: number, total: number) =>
    own(word, n).replace("{total}", `${total}`);
  const view = h("div", { class: "log practice", role: "group", "aria-label": words("practice") });
  const problem = h("p", { class: "problem", role: "alert" });
  const resume = button("resume", () => show(true));
  log.after(view, resume);
  /** With storage blocked, the key lasts as long as the page. */
  let unsaved: string | undefined;
  let busy = false;

  const knownLearner = () => loadLearner(gateway) ?? unsaved;
  function keepLearner(id?: string) {
    try {
      if (id) localStorage[learnerKey(gateway)] = id;
      else delete localStorage[learnerKey(gateway)];
    } catch {
      unsaved = id;
    }
    return id;
  }
  const learner = () => knownLearner() ?? keepLearner(newUuid());

  /** Nothing if it failed, which the reader is told; null if what it names is gone. */
  async function request<T>(route: string, body?: object, method?: string) {
    if (busy) return;
    view.ariaBusy = `${(busy = true)}`;
    fill(problem);
    const address = `practice${route}?widget=${shell.translation.lang ?? "en"}`;
    try {
      const response = await call(shell, address, body, undefined, method);
      const { ok, status, headers } = response;
      if (ok) return (status == 204 ? {} : await response.json()) as T;
      if (status == 404) return null;
      tell(status == 429 ? own("hurried", headers.get("Retry-After") ?? 10) : words("unavailable"));
    } catch {
      tell(words(navigator.onLine ? "unreachable" : "offline"));
    } finally {
      view.ariaBusy = `${(busy = false)}`;
    }
  }

  function tell(text: string) {
    fill(problem, text);
    problem.scrollIntoView({ block: "nearest" });
  }

  async function start(wanted: object, none: "none" | "nothing" = "none") {
    const set = await request<PracticeSet>("", { ...wanted, learner_id: learner() });
    if (set?.items[0]) ((state.practice = set), draw(true));
    else if (set !== undefined) tell(own(none));
  }

  async function erase() {
    if (!(await request(`/learners/${knownLearner()}`, undefined, "DELETE"))) return;
    keepLearner();
    draw(true);
    tell(own("erased"));
  }

  function menu(): Child[] {
    const starter = (word: keyof typeof PRACTICE, wanted: () => object, none?: "nothing") =>
      button("starter", () => start(wanted(), none), own(word));
    const here = () => ({ chapter_context: shell.placeOf(host).chapter });
    const label = own("topic");
    const topic = h("input", {
      placeholder: label,
      "aria-label": label,
      maxlength: "500",
      dir: "auto",
    });
    const byTopic = () => start({ ...here(), topic: topic.value });
    return [
      h("h3", { tabindex: "-1" }, words("practice")),
      knownLearner() && starter("review", () => ({ review: true, count: 10 }), "nothing"),
      starter("here", here),
      starter("chapter", () => ({ ...here(), whole_chapter: true })),
      starter("book", () => ({})),
      h("div", { class: "form" }, form(shell, topic, own("start"), byTopic)),
      problem,
      h(
        "div",
        { class: "choices" },
        button("pill", () => show(false), own("chat")),
      ),
      h("small", {}, own("kept"), " ", knownLearner() && button("erase", erase, own("erase"))),
    ];
  }

  async function attempt(set: PracticeSet, made: Attempt) {
    const item = set.items[set.at ?? 0]!;
    const body = { ...made, item_id: item.id, learner_id: learner() };
    const marked = await request<Marked>(`/${set.practice_id}/attempts`, body);
    if (marked === undefined) return;
    if (!marked) item.result = "withdrawn";
    else if (marked.hint) (item.hints ??= []).push(marked);
    else if (item.marked) return ((item.result = marked.verdict!), next(set));
    else {
      item.marked = marked;
      if ("choice" in made) item.choice = made.choice;
      if (item.options[0]) item.result = marked.verdict ?? "wrong";
    }
    draw();
    const news = [...view.querySelectorAll<HTMLElement>(".outcome")].at(-1);
    // After a choice, Enter goes on. A solution or a hint is read from its start.
    const onward = item.result && view.querySelector<HTMLElement>(".send");
    (onward || news)?.focus({ preventScroll: true });
    if (onward) announce(news!.innerText);
    news?.scrollIntoView({ block: "nearest" });
    // The buttons below it come into view too, unless that would push its start out.
    if (news!.offsetHeight < view.clientHeight * 0.7)
      view.querySelector(".choices")!.scrollIntoView({ block: "nearest" });
  }

  async function next(set: PracticeSet) {
    const at = (set.at ?? 0) + 1;
    if (set.items[at]) set.at = at;
    else {
      const score = await request<PracticeSet["score"]>(`/${set.practice_id}`);
      if (score) set.score = score;
      else if (score === null) state.practice = undefined;
      else return draw();
    }
    draw(true);
  }

  function askAbout(set: PracticeSet) {
    const { text, marked, hints } = set.items[set.at ?? 0]!;
    const page = (marked ?? hints?.[0])?.sources[0]?.url;
    state.excerpt = { text, chapter: page ?? shell.placeOf(host).chapter };
    show(false);
  }

  const leave = () => ((state.practice = undefined), draw(true));

  function header(set: PracticeSet, title: string) {
    const steps = set.items.map(({ result }, n) =>
      h("i", { class: result ?? (n == (set.at ?? 0) ? "current" : "") }),
    );
    return h(
      "div",
      { class: "progress" },
      h("h3", { tabindex: "-1" }, title),
      h("small", { dir: "auto" }, set.title),
      !set.score && button("end", leave, own("end")),
      h("div", { class: "steps" }, ...steps),
    );
  }

  function scoreView(set: PracticeSet): Child[] {
    const { asked, right, reread } = set.score!;
    const retry = () => start({ retry: set.practice_id, count: MAX_ITEMS }, "nothing");
    return [
      header(set, outOf("score", right, asked)),
      sections(own("reread"), reread),
      h(
        "div",
        { class: "choices" },
        right < asked && button("send", retry, own("redo")),
        button(right < asked ? "pill" : "send", leave, own("another")),
        button("pill", () => ((state.practice = undefined), show(false)), own("chat")),
      ),
      problem,
    ];
  }

  /** With `isNew`, the reader has moved on, and starts from the top. */
  function draw(isNew?: boolean) {
    const set = state.practice;
    const at = set?.at ?? 0;
    const place = set && outOf("progress", at + 1, set.items.length);
    view.hidden = !state.practising;
    resume.hidden = !!state.practising || !set || !!set.score;
    fill(resume, own("resume"), h("small", {}, place));
    if (isNew) fill(problem);
    if (!set) fill(view, ...menu());
    else if (set.score) fill(view, ...scoreView(set));
    else {
      const item = itemView(set, set.items[at]!, {
        shell,
        prose,
        sections,
        attempt: (made) => attempt(set, made),
        next: () => next(set),
        askAbout: () => askAbout(set),
      });
      fill(view, header(set, place!), ...item, problem);
    }
    view.classList.toggle("scored", !!set?.score);
    shell.save();
    if (view.querySelector("pre,math,img,table"))
      shell.part<typeof Rich>("rich").then(
        (part) => {
          part.enrich(view, shell);
          // A button cannot hold another.
          for (const copier of view.querySelectorAll(".option .copy")) copier.remove();
        },
        () => {},
      );
    if (!isNew || view.hidden) return;
    view.scrollTop = 0;
    view.querySelector("h3")!.focus({ preventScroll: true });
  }

  // An option's letter or number chooses it.
  view.onkeydown = ({ key, target, altKey, ctrlKey, metaKey }) => {
    if (
      altKey ||
      ctrlKey ||
      metaKey ||
      key.length > 1 ||
      (target as Element).matches("input,textarea")
    )
      return;
    const choice = +key ? +key - 1 : LETTERS.indexOf(key.toUpperCase());
    view.querySelectorAll<HTMLElement>(".option")[choice]?.click();
  };

  return { draw };
}
