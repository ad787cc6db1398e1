/** The button, the panel and the box in which the reader types. */
import { post, type Source } from "./api";
import { conversation } from "./conversation";
import { byTouch, fill, h, icon, iconButton } from "./dom";
import { BOOK, CHAT, CLOSE, DOWN, NEW, SEND, STOP } from "./icons";
import { MAX_CHARACTERS, offerSelections, placeOf } from "./selection";
import { load, save, type State, type Turn } from "./store";
import { followTheme } from "./theme";
import { wordsOf } from "./words";

/** `gateway` is the script's own address; routes are relative to it. */
export function chat(host: HTMLElement, gateway: string) {
  const { title, color, siteUrl, inline } = host.dataset;
  const name = title || "Ask the book";
  const floating = inline == undefined;
  const words = wordsOf(host);
  const state: State = load(gateway) ?? { turns: [], draft: "" };
  const phone = matchMedia("(max-width:767.9px)");
  let opener: Element | null | undefined;

  const status = h("div", { class: "status", role: "status" });
  const announce = (text: string) => fill(status, text);
  /** Tells the page at `/`, which shows passages in place. False if it has dealt with the event. */
  const tell = (type: string, detail?: Source) =>
    host.dispatchEvent(new CustomEvent(`bookside-${type}`, { detail, cancelable: true }));

  const talk = conversation({
    gateway,
    state,
    words,
    announce,
    changed,
    send,
    site: siteUrl || location.href,
    starters: () => host.dataset.questions?.split("|").filter((text) => text.trim()) ?? [],
    follow(source, event) {
      if (!tell("follow", source)) event.preventDefault();
      // On a phone the panel would cover the section.
      else if (floating && phone.matches) toggle(false);
    },
    async rate(turn, helpful) {
      const body = { query_id: turn.query_id, helpful };
      const response = await post(gateway, "feedback", body).catch(() => {});
      if (response?.ok) turn.helpful = helpful;
      else fill(hint, words("unreachable"));
      changed();
    },
  });

  const box = h("textarea", { rows: "1", dir: "auto", enterkeyhint: "send", "aria-label": name });
  const hint = h("div", { class: "hint", role: "alert" });
  const quote = h("q", { dir: "auto" });
  const unquote = iconButton("", words("remove"), CLOSE, () => {
    state.excerpt = undefined;
    changed();
    box.focus();
  });
  const chip = h("div", { class: "chip" }, quote, unquote);
  const sender = iconButton("send", words("send"), SEND, submit);
  const stopper = iconButton("send stop", words("stop"), STOP, () => (talk.stop(), box.focus()));
  const restart = iconButton("", words("new"), NEW, () => {
    talk.stop();
    state.turns = [];
    state.session = state.excerpt = state.until = undefined;
    talk.redraw();
    changed();
    tell("answer");
    box.focus();
  });
  const panel = h(
    floating ? "dialog" : "section",
    { class: "panel", tabindex: "-1", "aria-label": name },
    h(
      "div",
      { class: "head" },
      icon(BOOK),
      h("h2", {}, h("bdi", {}, name)),
      restart,
      floating && iconButton("", words("close"), CLOSE, () => toggle(false)),
    ),
    talk.log,
    hint,
    h("div", { class: "composer" }, chip, box, sender, stopper),
    status,
  );
  const launcher = iconButton("launcher", name, CHAT, () => toggle(!state.open));
  const [offer, takeSelection] = offerSelections(host, words("selection"), () => toggle(true));
  const root = h(
    "div",
    { class: floating ? "root" : "root inline" },
    floating && launcher,
    panel,
    offer,
  );

  function draw() {
    const { draft, excerpt } = state;
    if (box.value != draft) box.value = draft;
    box.placeholder = words(excerpt ? "explain" : "placeholder");
    box.style.height = "0";
    box.style.height = `${box.scrollHeight}px`;
    chip.hidden = !excerpt;
    fill(quote, excerpt?.text);
    sender.hidden = talk.busy();
    stopper.hidden = !talk.busy();
    sender.disabled = !(draft.trim() || excerpt) || talk.secondsLeft() > 0;
    restart.hidden = !state.turns.length;
  }

  function changed() {
    draw();
    save(gateway, state);
  }

  function layout() {
    if (panel instanceof HTMLDialogElement) {
      panel.close();
      if (state.open && phone.matches) panel.showModal();
      // Not `show()`, which would take the focus from a page that has just loaded.
      else panel.open = !!state.open;
      launcher.setAttribute("aria-expanded", `${panel.open}`);
      fill(launcher, icon(panel.open ? DOWN : CHAT));
    }
    talk.redraw();
    draw();
  }

  function keepSelection() {
    state.excerpt = takeSelection() ?? state.excerpt;
    changed();
  }

  function toggle(open: boolean) {
    if (open) keepSelection();
    if (open != !!state.open) {
      if (open) opener = document.activeElement;
      state.open = open;
      layout();
      changed();
    }
    const outside = opener != host && opener != document.body && opener?.isConnected;
    (open ? box : outside ? (opener as HTMLElement) : launcher).focus({ preventScroll: true });
  }

  function submit() {
    const question = state.draft.trim() || (state.excerpt ? words("explain") : "");
    if ([...question].length > MAX_CHARACTERS) fill(hint, words("long", MAX_CHARACTERS));
    else if (question) send(question);
  }

  async function send(question: string, retried?: Turn) {
    if (talk.busy() || talk.secondsLeft()) return;
    const last = state.turns.at(-1);
    const excerpt = retried?.excerpt ?? state.excerpt ?? placeOf(host);
    const turn: Turn = { question, excerpt };
    // A question that failed gives way to its next attempt, whether or not it was edited.
    if (last?.problem && (retried || last.problem != "stopped")) state.turns.pop();
    if (state.draft.trim() == question) state.draft = "";
    if (state.excerpt?.text == excerpt.text) state.excerpt = undefined;
    fill(hint);
    // The button that was pressed is about to go. By touch, the box would raise the keyboard.
    (byTouch() ? panel : box).focus({ preventScroll: true });
    await talk.run(turn);
    if (!turn.problem) tell("answer", turn.sources?.[0]);
    else if (turn.problem != "stopped" && !state.draft) {
      state.draft = question;
      if (excerpt.text) state.excerpt ??= excerpt;
      changed();
    }
  }

  box.oninput = () => {
    state.draft = box.value;
    fill(hint);
    changed();
  };
  box.onpointerdown = box.onfocus = keepSelection;
  launcher.onmousedown = (event) => event.preventDefault();
  // Keys pressed here are not for the site's shortcuts.
  root.onkeyup = root.onkeypress = (event) => event.stopPropagation();
  root.onkeydown = (event) => {
    event.stopPropagation();
    // Safari ends a composition before the key that confirms it, which then has code 229.
    if (event.isComposing || event.keyCode == 229) return;
    if (event.key == "Escape" && event.target == offer) takeSelection();
    else if (event.key == "Escape" && floating) toggle(false);
    else if (event.key == "Enter" && !event.shiftKey && event.target == box) submit();
    else return;
    event.preventDefault();
  };
  // A phone's back gesture closes a modal dialog.
  panel.oncancel = () => toggle(false);
  phone.onchange = layout;
  new MutationObserver(talk.redraw).observe(host, { attributeFilter: ["data-questions"] });
  // The back button can revive this page as it was before the turns asked on the next one.
  addEventListener("pageshow", (event) => {
    const stored = event.persisted && load(gateway);
    if (!stored) return;
    Object.assign(state, { session: undefined, excerpt: undefined }, stored);
    layout();
  });

  if (color && CSS.supports("color", color)) root.style.setProperty("--accent", color);
  followTheme(host, root);
  queueMicrotask(layout);
  return root;
}
