/** The list of turns: asking, streaming, failing and trying again. */
import { BOOK, RETRY } from "../icons";
import type * as Rich from "../parts/rich";
import { loadLearner } from "../practice/state";
import type { Offer } from "../reply";
import type { Message, Turn } from "../store";
import { newUuid } from "../uuid";
import type { Word } from "../words";
import { ask, call } from "./api";
import { type Actions, answerOf, views } from "./turn";

/** With no reply begun for this long, the server is probably starting from cold. */
const WAKING_MS = 6000;

export interface Context extends Actions {
  /** With `again`, in place of the last turn, which failed or was stopped. */
  send(message: Message, again?: boolean): void;
  announce(text: string): void;
  /** Called whenever the state, or being busy, has changed. */
  changed(): void;
}

export function conversation(context: Context) {
  const { shell, words, announce, changed, send } = context;
  const { state, host, dom } = shell;
  const { button, fill, h, icon } = dom;
  const { prose, sections, turnView } = views(context);
  const log = h("div", { class: "log", tabindex: "0" });
  const notice = h("div", { class: "notice" });
  let running: AbortController | undefined;
  let countdown: number | undefined;
  let following = true;

  const secondsLeft = () => Math.max(0, Math.ceil(((state.until ?? 0) - Date.now()) / 1000));
  const buttons = (name: string, offers: Offer[] = []) =>
    offers.map((offer) =>
      button(name, () => send({ question: offer.label, offer }), h("bdi", {}, offer.label)),
    );

  /** Brings the last question to the top, so that a long answer is read from its start. */
  function scroll() {
    const last = log.lastElementChild as HTMLElement;
    const atEnd = last.contains(notice) && !running;
    if (following) log.scrollTop = state.scroll ?? (atEnd ? log.scrollHeight : last.offsetTop - 12);
  }
  for (const type of ["wheel", "touchmove", "pointerdown", "keydown"])
    log.addEventListener(type, () => (following = false), { passive: true, capture: true });

  /** Loads what only some answers need. Without it they can still be read. */
  function enrich() {
    if (log.querySelector("pre,math,figure,table"))
      shell.part<typeof Rich>("rich").then(
        (part) => (part.enrich(log, shell), scroll()),
        () => {},
      );
    scroll();
  }

  async function welcome() {
    const view = h(
      "div",
      { class: "welcome" },
      icon(BOOK),
      h("p", { dir: "auto" }, words("welcome")),
    );
    const own = host.dataset.questions?.split("|").filter((text) => text.trim()) ?? [];
    const query = new URLSearchParams({
      page: shell.placeOf(host).chapter,
      language: shell.translation.lang ?? "en",
      cover: `${host.dataset.front == "cover"}`,
    });
    view.append(
      ...buttons(
        "starter",
        own.map((label) => ({ label })),
      ),
    );
    fill(log, view);
    try {
      const { page, book } = await (await call(shell, `book/offers?${query}`)).json();
      // The author's own starters stand in for all but the page's summary.
      view.append(...buttons("starter", own[0] ? page.slice(0, 1) : [...page, ...book]));
    } catch {
      // The reader can still type.
    }
  }

  /** What the last turn ends with: its problem, or what could be sent next. */
  function finish(turn: Turn) {
    const view = log.lastElementChild!;
    const text = h("span");
    const retry = button("retry", () => send(turn, true), icon(RETRY), words("retry"));
    const tick = () => {
      const wait = secondsLeft();
      const lifted = turn.problem == "limited" && !wait;
      fill(text, words(lifted ? "ready" : turn.problem!, wait));
      retry.disabled = wait > 0;
      if (wait) countdown = setTimeout(tick, 250);
      else if (lifted) changed();
    };
    if (turn.problem) {
      tick();
      fill(notice, text, retry);
      view.append(notice);
    } else view.append(h("div", { class: "next" }, ...buttons("pill", turn.offers)));
    enrich();
  }

  function redraw() {
    if (running) return scroll();
    clearTimeout(countdown);
    following = true;
    const last = state.turns.at(-1);
    if (!last) return welcome();
    fill(log, ...state.turns.map(turnView));
    finish(last);
  }

  /** Resolves when the turn has an answer or a problem. */
  async function run(turn: Turn) {
    const controller = new AbortController();
    const { signal } = controller;
    const { question, offer, excerpt, attachment } = turn;
    const blocks = (turn.blocks = []) as NonNullable<Turn["blocks"]>;
    const query = {
      question,
      offer: offer?.request_type && { request_type: offer.request_type, target: offer.target },
      attachment,
      session_id: (state.session ??= newUuid()),
      learner_id: loadLearner(shell.gateway),
      selected_text: excerpt?.text,
      chapter_context: excerpt?.chapter,
      module_filter: excerpt?.module,
    };
    turn.problem = "stopped";
    state.turns.push(turn);
    state.scroll = undefined;
    redraw();
    running = controller;

    // Some browsers fail the request as soon as the reader starts for another page.
    let leaving = false;
    addEventListener("beforeunload", () => (leaving = true), { signal });
    addEventListener("pagehide", () => (shell.save(), controller.abort()), { signal });

    const answer = answerOf(log.lastElementChild!);
    const wait = (word?: Word) => {
      const text = word ? words(word) : "";
      clearTimeout(waking);
      fill(notice, h("i", { class: "dot" }), text);
      announce(text);
    };
    let waking: number | undefined;
    wait("waiting");
    waking = setTimeout(wait, WAKING_MS, "waking");
    scroll();
    changed();

    const outcome = await ask(shell, query, signal, wait, (keep, added) => {
      if (!blocks.length) wait();
      blocks.splice(keep, Infinity, ...added);
      while (answer.childNodes[keep]) answer.lastChild!.remove();
      answer.append(...prose(added));
      enrich();
    });
    const stopped = signal.aborted || leaving;
    clearTimeout(waking);
    controller.abort();
    running = undefined;
    // A new chat was started meanwhile.
    if (!state.turns.includes(turn)) return (redraw(), changed());

    if (!("problem" in outcome)) Object.assign(turn, outcome, { problem: undefined });
    else if (!stopped) {
      turn.problem = outcome.problem;
      state.until = Date.now() + (outcome.wait ?? 0) * 1000;
      // What streamed was never checked against the book, so only the reader's own stop keeps it.
      turn.blocks = [];
    }
    const view = turnView(turn);
    log.lastElementChild!.replaceWith(view);
    finish(turn);
    announce(turn.problem ? words(turn.problem, secondsLeft()) : answerOf(view).innerText);
    changed();
  }

  return {
    log,
    prose,
    sections,
    redraw,
    run,
    secondsLeft,
    busy: () => !!running,
    stop: () => running?.abort(),
  };
}
