/** How one item looks: its question, what the reader can do with it, and what came of that. */
import type { Block } from "../blocks";
import type { Child } from "../dom";
import { CLOSE, DONE } from "../icons";
import type { Source } from "../reply";
import type { Shell } from "../shell";
import { LAUNCHER, PRACTICE } from "../words";
import type { Item, PracticeSet } from "./state";

export type Attempt = { choice: number } | { text: string } | { action: string };

export interface ItemActions {
  shell: Shell;
  prose(blocks: Block[]): (Node | string)[];
  sections(label: string, sources: Source[]): Child;
  attempt(made: Attempt): void;
  next(): void;
  askAbout(): void;
}

export const LETTERS = "ABCDEFGH";
const MAX_WORKING = 10_000;

export function itemView(set: PracticeSet, item: Item, actions: ItemActions): Child[] {
  const { shell, prose, sections, attempt, next, askAbout } = actions;
  const { button, h, icon } = shell.dom;
  const words = shell.words(PRACTICE);
  const { marked, result, hints = [] } = item;
  const isOpen = !item.options[0];
  const text = (name: string, blocks: Block[]) =>
    h("div", { class: `prose ${name}`, dir: "auto" }, ...prose(blocks));
  const act = (name: string, word: keyof typeof PRACTICE, action: string) =>
    button(name, () => attempt({ action }), words(word));

  function option(blocks: Block[], choice: number) {
    const verdict = marked?.key === choice ? "right" : item.choice === choice ? "wrong" : "";
    const badge = h("b", {}, verdict ? icon(verdict == "right" ? DONE : CLOSE) : LETTERS[choice]);
    const element = button(`option ${verdict}`, () => attempt({ choice }), badge, text("", blocks));
    if (verdict)
      badge.append(h("span", { class: "status" }, words(verdict == "right" ? "key" : "yours")));
    for (const inner of element.querySelectorAll("[tabindex]")) inner.removeAttribute("tabindex");
    element.disabled = !!result;
    return element;
  }

  function working() {
    const label = words("working");
    const attributes = { "aria-label": label, placeholder: label, maxlength: `${MAX_WORKING}` };
    const box = h("textarea", { ...attributes, rows: "4", dir: "auto" }, item.working);
    box.oninput = () => ((item.working = box.value), shell.save());
    box.onkeydown = ({ key, ctrlKey, metaKey }) =>
      void (key == "Enter" && (ctrlKey || metaKey) && check());
    box.readOnly = !!marked;
    return (!marked || item.working?.trim()) && box;
  }

  const check = () => attempt(item.working?.trim() ? { text: item.working } : { action: "reveal" });

  function outcome() {
    const { verdict, answer, feedback, sources, key } = marked!;
    const said = verdict == "right" ? "correct" : verdict ? "incorrect" : "answer";
    const explanation = answer && text("", answer);
    // The option is marked above, so an answer that only repeats it adds nothing.
    const isNews = isOpen || explanation?.textContent != text("", item.options[key!]!).textContent;
    return h(
      "div",
      { class: `outcome ${verdict ?? ""}`, tabindex: "-1" },
      h("h3", {}, words(isOpen && !answer ? "unsolved" : said)),
      (isNews || !verdict) && explanation,
      feedback && h("h3", {}, words("remarks")),
      feedback && text("", feedback),
      sections(words("taught"), sources),
    );
  }

  const isLast = set.items.at(-1) == item;
  const canHint = hints.at(-1)?.more_hints ?? true;
  const buttons = result
    ? [button("send", next, words(isLast ? "finish" : "onward"))]
    : marked
      ? [h("p", {}, words("had")), act("send", "knew", "knew"), act("pill", "missed", "missed")]
      : [
          isOpen ? button("send", check, words("reveal")) : act("pill", "reveal", "reveal"),
          canHint && act("pill", "hint", "hint"),
        ];
  return [
    text("prompt", item.prompt),
    isOpen ? working() : h("div", { class: "options" }, ...item.options.map(option)),
    ...(marked ? [] : hints).map(({ hint, sources }, n) =>
      h(
        "div",
        { class: "outcome", tabindex: "-1" },
        text("", hint!),
        !n && sections(words("taught"), sources),
      ),
    ),
    marked && outcome(),
    result == "withdrawn" && h("p", { class: "outcome", tabindex: "-1" }, words("withdrawn")),
    h(
      "div",
      { class: "choices" },
      ...buttons,
      button("pill", askAbout, shell.words(LAUNCHER)("selection")),
    ),
  ];
}
