/** The panel, and the box in which the reader types. */
import { BOOK, CLOSE, NEW, SEND, STOP, WIDEN } from "../icons";
import { MAX_CHARACTERS } from "../launcher/selection";
import type { Shell } from "../shell";
import type { Turn } from "../store";
import { CHAT, type Words } from "../words";
import type { Source } from "./api";
import { conversation } from "./conversation";
import { docking } from "./dock";

export { default as styles } from "./panel.css";

export function chat(shell: Shell) {
  const { host, root, state, launcher, dom } = shell;
  const { byTouch, fill, h, icon, iconButton } = dom;
  const words = shell.words(CHAT) as Words;
  const name = host.dataset.title || words("title");
  const floating = host.dataset.inline == undefined;
  const phone = matchMedia("(max-width:767.9px)");
  let opener: Element | null | undefined;
  let page: string;
  // A router may draw the text some time after it has changed the address.
  const currentPage = () => shell.placeOf(host).chapter + !document.querySelector("article");

  const status = h("div", { class: "status", role: "status" });
  /** Tells the page at `/`, which shows passages in place. False if it has dealt with the event. */
  const tell = (type: string, detail?: Source | null) =>
    host.dispatchEvent(new CustomEvent(`bookside-${type}`, { detail, cancelable: true }));

  const talk = conversation({
    shell,
    words,
    changed,
    send,
    announce: (text) => fill(status, text),
    follow(source, event) {
      const link = event.currentTarget as HTMLAnchorElement;
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      state.scroll = talk.log.scrollTop;
      shell.save();
      if (!tell("follow", source)) return event.preventDefault();
      if (link.target) return;
      // On a phone the panel would cover the section.
      if (floating && phone.matches) toggle(false);
      if (link.origin != location.origin) return;
      event.preventDefault();
      shell.part("reveal").then(
        (part) => part.go(shell, source, link.href),
        () => location.assign(link.href),
      );
    },
    rate: (turn, helpful, thumbs) =>
      shell.part("feedback").then(
        (part) => part.rate(shell, words, turn, helpful, thumbs),
        () => fill(hint, words("unreachable")),
      ),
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
    state.session = state.excerpt = state.until = state.scroll = undefined;
    talk.redraw();
    changed();
    tell("answer");
    box.focus();
  });
  const widen = iconButton("widen", words("widen"), WIDEN, () => {
    state.wide = !state.wide;
    arrange();
    changed();
  });
  const panel = h(
    floating ? "dialog" : "section",
    { class: "panel", tabindex: "-1", "aria-label": name },
    h(
      "div",
      { class: "body", dir: shell.translation.dir ?? "" },
      h(
        "div",
        { class: "head" },
        icon(BOOK),
        h("h2", {}, h("bdi", {}, name)),
        restart,
        floating && widen,
        floating && iconButton("", words("close"), CLOSE, () => toggle(false)),
      ),
      talk.log,
      hint,
      h("div", { class: "composer" }, chip, box, sender, stopper),
      h("small", { class: "privacy", dir: "auto" }, words("privacy")),
      status,
    ),
  );
  const dock = docking(shell, panel);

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
    shell.save();
  }

  function arrange() {
    widen.setAttribute("aria-pressed", `${panel.classList.toggle("wide", !!state.wide)}`);
    if (floating) dock(!!state.open && !phone.matches && host.dataset.float == undefined);
  }

  function layout() {
    if (panel instanceof HTMLDialogElement) {
      panel.close();
      if (state.open && phone.matches) panel.showModal();
      // Not `show()`, which would take the focus from a page that has just loaded.
      else panel.open = !!state.open;
      launcher.hidden = panel.open;
    }
    page = currentPage();
    arrange();
    if (state.open || !floating) talk.redraw();
    draw();
  }

  function keepSelection() {
    state.excerpt = shell.takeSelection() ?? state.excerpt;
    changed();
  }

  function toggle(open: boolean) {
    if (open) keepSelection();
    if (floating && open != (panel as HTMLDialogElement).open) {
      if (open) opener = document.activeElement;
      state.open = open;
      layout();
      changed();
    }
    const outside = opener != host && opener != document.body && opener?.isConnected;
    // By touch, the box would raise the keyboard over the offers.
    const inside = byTouch() && !state.excerpt ? panel : box;
    (open ? inside : outside ? (opener as HTMLElement) : launcher).focus({ preventScroll: true });
  }

  function submit() {
    const question = state.draft.trim() || (state.excerpt ? words("explain") : "");
    if ([...question].length > MAX_CHARACTERS) fill(hint, words("long", MAX_CHARACTERS));
    else if (question) send(question);
  }

  async function send(question: string, retried?: Turn) {
    if (talk.busy() || talk.secondsLeft()) return;
    const last = state.turns.at(-1);
    const excerpt = retried?.excerpt ?? state.excerpt ?? shell.placeOf(host);
    const turn: Turn = { question, excerpt };
    // A question that failed gives way to its next attempt, whether or not it was edited.
    if (last?.problem && (retried || last.problem != "stopped")) state.turns.pop();
    if (state.draft.trim() == question) state.draft = "";
    if (state.excerpt?.text == excerpt.text) state.excerpt = undefined;
    fill(hint);
    // The button that was pressed is about to go. By touch, the box would raise the keyboard.
    (byTouch() ? panel : box).focus({ preventScroll: true });
    await talk.run(turn);
    if (!turn.problem) turn.kind == "quiz" || tell("answer", turn.sources![0]);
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
  // Keys pressed here are not for the site's shortcuts.
  panel.onkeyup = panel.onkeypress = (event) => event.stopPropagation();
  panel.onkeydown = (event) => {
    event.stopPropagation();
    // Safari ends a composition before the key that confirms it, which then has code 229.
    if (event.isComposing || event.keyCode == 229) return;
    if (event.key == "Escape" && floating) toggle(false);
    else if (event.key == "Enter" && !event.shiftKey && event.target == box) submit();
    else return;
    event.preventDefault();
  };
  // A phone's back gesture closes a modal dialog.
  panel.oncancel = () => toggle(false);
  phone.onchange = layout;
  addEventListener("resize", arrange);
  // A site's router changes the page with no event that all browsers have.
  setInterval(() => {
    if (page == (page = currentPage()) || (floating && !state.open)) return;
    arrange();
    if (!state.turns[0]) talk.redraw();
  }, 400);

  root.prepend(panel);
  return { toggle, layout };
}
