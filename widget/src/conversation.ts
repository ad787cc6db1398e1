/** The list of turns: asking, streaming, failing and trying again. */
import { ask } from "./api";
import { button, fill, h, icon } from "./dom";
import { BOOK } from "./icons";
import { newSession, type State, type Turn } from "./store";
import { type Actions, answerOf, prose, retryButton, turnView } from "./turn";

/** With no text for this long, the server is probably starting from cold. */
const WAKING_MS = 6000;

export interface Context extends Actions {
  gateway: string;
  state: State;
  starters(): string[];
  announce(text: string): void;
  /** Called whenever the state, or being busy, has changed. */
  changed(): void;
  send(question: string, turn?: Turn): void;
}

export function conversation(context: Context) {
  const { state, words, announce, changed } = context;
  const log = h("div", { class: "log", tabindex: "0" });
  const notice = h("div", { class: "notice" });
  let running: AbortController | undefined;
  let countdown: number | undefined;
  let following = true;

  const secondsLeft = () => Math.max(0, Math.ceil(((state.until ?? 0) - Date.now()) / 1000));

  /** Brings the last question to the top, so that a long answer is read from its start. */
  function scroll() {
    const last = log.lastElementChild as HTMLElement;
    if (following)
      log.scrollTop = last.contains(notice) && !running ? log.scrollHeight : last.offsetTop - 12;
  }
  for (const type of ["wheel", "touchmove", "pointerdown", "keydown"])
    log.addEventListener(type, () => (following = false), { passive: true });

  function showProblem(turn: Turn) {
    const text = h("span");
    const retry = retryButton(words, () => context.send(turn.question, turn));
    const tick = () => {
      const wait = secondsLeft();
      const lifted = turn.problem == "limited" && !wait;
      fill(text, words(lifted ? "ready" : turn.problem!, wait));
      retry.disabled = wait > 0;
      if (wait) countdown = setTimeout(tick, 250);
      else if (lifted) changed();
    };
    tick();
    fill(notice, text, retry);
    log.lastElementChild!.append(notice);
  }

  function redraw() {
    if (running) return scroll();
    clearTimeout(countdown);
    following = true;
    const last = state.turns.at(-1);
    if (last) fill(log, ...state.turns.map((turn) => turnView(turn, context)));
    else {
      const starters = context
        .starters()
        .map((text) => button("starter", () => context.send(text), h("bdi", {}, text)));
      const welcome = h("p", { dir: "auto" }, words("welcome"));
      fill(log, h("div", { class: "welcome" }, icon(BOOK), welcome, ...starters));
    }
    if (last?.problem) showProblem(last);
    scroll();
  }

  /** Resolves when the turn has an answer or a problem. */
  async function run(turn: Turn) {
    const controller = new AbortController();
    const { signal } = controller;
    const { question, excerpt } = turn;
    const blocks = (turn.blocks = []) as NonNullable<Turn["blocks"]>;
    const query = {
      question,
      session_id: (state.session ??= newSession()),
      selected_text: excerpt?.text,
      chapter_context: excerpt?.chapter,
      module_filter: excerpt?.module,
    };
    turn.problem = "stopped";
    state.turns.push(turn);
    redraw();
    running = controller;

    const answer = answerOf(log.lastElementChild!);
    const wait = (text: string) => {
      fill(notice, h("i", { class: "dots" }, h("i"), h("i"), h("i")), text);
      announce(text);
    };
    wait(words("waiting"));
    scroll();
    changed();

    const waking = setTimeout(wait, WAKING_MS, words("waking"));
    const outcome = await ask(context.gateway, query, signal, (keep, added) => {
      clearTimeout(waking);
      if (!blocks.length) wait("");
      blocks.splice(keep, Infinity, ...added);
      while (answer.childNodes[keep]) answer.lastChild!.remove();
      answer.append(...prose(added, context));
      scroll();
    });
    clearTimeout(waking);
    running = undefined;
    // A new chat was started meanwhile.
    if (!state.turns.includes(turn)) return (redraw(), changed());

    if ("problem" in outcome) {
      turn.problem = outcome.problem;
      state.until = Date.now() + (outcome.wait ?? 0) * 1000;
      // What streamed was never checked against the book, so only the reader's own stop keeps it.
      if (!signal.aborted) turn.blocks = [];
    } else {
      const { blocks, sources, suggestions, query_id } = outcome;
      Object.assign(turn, { blocks, sources, suggestions, query_id, problem: undefined });
    }
    const view = turnView(turn, context);
    log.lastElementChild!.replaceWith(view);
    if (turn.problem) showProblem(turn);
    announce(turn.problem ? words(turn.problem, secondsLeft()) : answerOf(view).innerText);
    scroll();
    changed();
  }

  return { log, redraw, run, secondsLeft, busy: () => !!running, stop: () => running?.abort() };
}
