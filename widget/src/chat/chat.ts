/** The panel, and the box in which the reader types. */
import { BOOK, CHECKLIST, CLOSE, NEW, SEND, STOP, WIDEN } from "../icons";
import { MAX_CHARACTERS, shortened } from "../launcher/selection";
import type * as Feedback from "../parts/feedback";
import type * as Reveal from "../parts/reveal";
import type * as Practice from "../practice/practice";
import type { Source } from "../reply";
import type { Shell } from "../shell";
import type { Message, Turn } from "../store";
import { CHAT, type Words } from "../words";
import { conversation } from "./conversation";
import { docking } from "./dock";
import { withTex } from "./tex";

export { default as styles } from "./panel.css";

/** A paste of this many lines is code or a log, more likely than a question. */
const ATTACHED_LINES = 3;
const MAX_ATTACHMENT = 10_000;

const lengthOf = (text: string) => [...text].length;

export function chat(shell: Shell) {
  const { host, root, state, launcher, dom } = shell;
  const { byTouch, fill, h, icon, iconButton } = dom;
  const words = shell.words(CHAT) as Words;
  const name = host.dataset.title || words("title");
  const floating = host.dataset.inline == undefined;
  const phone = matchMedia("(max-width:767.9px)");
  let opener: Element | null | undefined;
  let page: string;
  let practice: ReturnType<typeof Practice.practice> | undefined;
  // A router may draw the text some time after it has changed the address.
  const currentPage = () => shell.placeOf(host).chapter + !document.querySelector("article");

  const status = h("div", { class: "status", role: "status" });
  /** Tells the front page, which shows passages in place. False if it has dealt with the event. */
  const tell = (type: string, detail?: Source) =>
    host.dispatchEvent(new CustomEvent(`bookside-${type}`, { detail, cancelable: true }));

  const announce = (text: string) => fill(status, text);
  const talk = conversation({
    shell,
    words,
    changed,
    send,
    announce,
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
      shell.part<typeof Reveal>("reveal").then(
        (part) => part.go(shell, source, link.href),
        () => location.assign(link.href),
      );
    },
    rate: (turn, helpful, thumbs) =>
      shell.part<typeof Feedback>("feedback").then(
        (part) => part.rate(shell, words, turn, helpful, thumbs),
        () => fill(hint, words("unreachable")),
      ),
  });

  const box = h("textarea", { rows: "1", dir: "auto", enterkeyhint: "send", "aria-label": name });
  const hint = h("div", { class: "hint", role: "alert" });
  const quote = h("q", { dir: "auto" });
  const pasted = h("pre", { tabindex: "0" });
  const remover = (word: "remove" | "detach", what: "excerpt" | "attachment") =>
    iconButton("", words(word), CLOSE, () => {
      state[what] = undefined;
      fill(hint);
      changed();
      box.focus();
    });
  const chip = h("div", { class: "chip" }, quote, remover("remove", "excerpt"));
  const attached = h("div", { class: "attachment" }, pasted, remover("detach", "attachment"));
  const sender = iconButton("send", words("send"), SEND, submit);
  const stopper = iconButton("send stop", words("stop"), STOP, () => (talk.stop(), box.focus()));
  const restart = iconButton("", words("new"), NEW, () => {
    talk.stop();
    state.turns = [];
    state.session = state.excerpt = state.attachment = state.until = state.scroll = undefined;
    talk.redraw();
    changed();
    tell("answer");
    box.focus();
  });
  const practise = iconButton("", words("practice"), CHECKLIST, () => show(!state.practising));
  const widen = iconButton("widen", words("widen"), WIDEN, () => {
    state.wide = !state.wide;
    arrange();
    changed();
  });
  const panel = h(
    floating ? "dialog" : "section",
    { class: "panel", part: "panel", tabindex: "-1", "aria-label": name },
    h(
      "div",
      { class: "body", dir: shell.translation.dir ?? "" },
      h(
        "div",
        { class: "head" },
        icon(BOOK),
        h("h2", {}, h("bdi", {}, name)),
        restart,
        practise,
        floating && widen,
        floating && iconButton("", words("close"), CLOSE, () => toggle(false)),
      ),
      talk.log,
      hint,
      h("div", { class: "composer" }, chip, attached, box, sender, stopper),
      h("small", { class: "privacy", dir: "auto" }, words("privacy")),
      status,
    ),
  );
  const dock = docking(shell, panel);

  function draw() {
    const { draft, excerpt, attachment } = state;
    if (box.value != draft) box.value = draft;
    box.placeholder = words(excerpt || attachment ? "explain" : "placeholder");
    box.style.height = "0";
    box.style.height = `${box.scrollHeight}px`;
    chip.hidden = !excerpt;
    fill(quote, excerpt?.text);
    attached.hidden = !attachment;
    fill(pasted, attachment);
    sender.hidden = talk.busy();
    stopper.hidden = !talk.busy();
    sender.disabled = !(draft.trim() || excerpt || attachment) || talk.secondsLeft() > 0;
    restart.hidden = !state.turns.length || !!state.practising;
  }

  /** Loads practice, if it is open or there is a set to go back to. */
  async function drawPractice(isNew?: boolean) {
    if (!practice && (state.practising || state.practice))
      await shell.part<typeof Practice>("practice").then(
        (part) => (practice ??= part.practice({ ...talk, shell, words, announce, show })),
        () => ((state.practising = false), fill(hint, words("unreachable"))),
      );
    const isShown = panel.classList.toggle("practising", !!state.practising);
    practise.setAttribute("aria-pressed", `${isShown}`);
    practice?.draw(isNew);
  }

  async function show(practising: boolean) {
    state.practising = practising;
    fill(hint);
    await drawPractice(true);
    changed();
    if (practising) return;
    talk.redraw();
    (byTouch() && !state.excerpt ? panel : box).focus({ preventScroll: true });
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
    if (state.open || !floating) (talk.redraw(), drawPractice());
    draw();
  }

  function keepSelection() {
    const taken = shell.takeSelection();
    if (taken) {
      const { range, ...excerpt } = taken;
      state.excerpt = { ...excerpt, text: shortened((range && withTex(range)) || excerpt.text!) };
      if (state.practising) show(false);
    }
    changed();
  }

  function toggle(open: boolean) {
    if (open) (keepSelection(), tell("open"));
    if (floating && open != (panel as HTMLDialogElement).open) {
      if (open) opener = document.activeElement;
      state.open = open;
      layout();
      changed();
    }
    const outside = opener != host && opener != document.body && opener?.isConnected;
    // By touch, the box would raise the keyboard over the offers.
    const inside = state.practising || (byTouch() && !state.excerpt) ? panel : box;
    (open ? inside : outside ? (opener as HTMLElement) : launcher).focus({ preventScroll: true });
  }

  function submit() {
    const { draft, excerpt, attachment } = state;
    const question = draft.trim() || (excerpt || attachment ? words("explain") : "");
    const last = state.turns.at(-1);
    // A button's request that failed has put its label in the box.
    const offer = last?.problem && last.question == question ? last.offer : undefined;
    if (lengthOf(question) > MAX_CHARACTERS) fill(hint, words("long", MAX_CHARACTERS));
    else if (question) send({ question, offer, excerpt, attachment });
  }

  async function send(message: Message, again?: boolean) {
    if (talk.busy() || talk.secondsLeft()) return;
    const last = state.turns.at(-1);
    const { question, offer, attachment, excerpt = shell.placeOf(host) } = message;
    const turn: Turn = { question, offer, excerpt, attachment };
    // A question that failed gives way to its next attempt, whether or not it was edited.
    if (last?.problem && (again || last.problem != "stopped")) state.turns.pop();
    if (state.draft.trim() == question) state.draft = "";
    if (state.excerpt?.text == excerpt.text) state.excerpt = undefined;
    if (state.attachment == attachment) state.attachment = undefined;
    fill(hint);
    // The button that was pressed is about to go. By touch, the box would raise the keyboard.
    (byTouch() ? panel : box).focus({ preventScroll: true });
    await talk.run(turn);
    if (turn.practice) {
      [state.practice, turn.practice] = [turn.practice, undefined];
      show(true);
    }
    if (!turn.problem) tell("answer", turn.sources![0]);
    else if (turn.problem != "stopped" && !state.draft) {
      state.draft = question;
      if (excerpt.text) state.excerpt ??= excerpt;
      state.attachment ??= attachment;
      changed();
    }
  }

  box.onpaste = (event) => {
    const text = event.clipboardData!.getData("text").replace(/\r\n?/g, "\n").trimEnd();
    const lines = text.split("\n").filter((line) => line.trim());
    if (lines.length < ATTACHED_LINES && lengthOf(text) <= MAX_CHARACTERS) return;
    event.preventDefault();
    // Code and then its error message are often pasted one after the other.
    const whole = state.attachment ? `${state.attachment}\n\n${text}` : text;
    const fits = whole.length <= 2 * MAX_ATTACHMENT && lengthOf(whole) <= MAX_ATTACHMENT;
    if (fits) state.attachment = whole;
    fill(hint, !fits && words("oversize", MAX_ATTACHMENT));
    fill(status, fits && words("attached"));
    changed();
  };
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
