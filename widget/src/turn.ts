/** How a question and its answer look. */
import type { Source } from "./api";
import { type Block, build } from "./blocks";
import { button, type Child, h, icon, iconButton } from "./dom";
import { RETRY, THUMB } from "./icons";
import type { Turn } from "./store";
import type { Words } from "./words";

export interface Actions {
  words: Words;
  /** The address that links to the book are relative to. */
  site: string;
  follow(source: Source, event: Event): void;
  rate(turn: Turn, helpful: boolean): Promise<void>;
}

/** The section's address, with a text fragment that highlights the supporting sentence. */
function addressOf({ url, supporting_text }: Source, site: string) {
  const { href, hash, protocol } = new URL(url, site);
  if (!protocol.startsWith("http")) return "#";
  const sentence = supporting_text?.trim().replace(/\s+/g, " ");
  if (!sentence) return href;
  return `${href}${hash ? "" : "#"}:~:text=${encodeURIComponent(sentence).replaceAll("-", "%2D")}`;
}

function link(source: Source, actions: Actions, ...children: Child[]) {
  const element = h("a", { href: addressOf(source, actions.site) }, ...children);
  element.onclick = (event) => actions.follow(source, event);
  return element;
}

export const prose = (blocks: Block[], actions: Actions, sources: Source[] = []) =>
  blocks.map((block) =>
    build(block, actions.words, (n) => {
      const source = sources[n - 1];
      const mark = source ? link(source, actions, `${n}`) : h("span", {}, `${n}`);
      mark.className = "mark";
      if (source) {
        mark.title = source.section_title || source.title;
        mark.setAttribute("aria-label", `${n}: ${mark.title}`);
      }
      return mark;
    }),
  );

function sections(label: string, sources: Source[], actions: Actions, numbered?: boolean) {
  const rows = sources.map((source, index) => {
    const { title, section_title } = source;
    const name = section_title || title;
    return link(
      source,
      actions,
      numbered && h("span", { class: "mark" }, `${index + 1}`),
      h("span", { dir: "auto" }, name, " ", name != title && h("small", {}, title)),
    );
  });
  const attributes = { class: "sources", role: "group", "aria-label": label };
  return rows.length > 0 && h("div", attributes, h("small", {}, label), ...rows);
}

function thumbs(turn: Turn, actions: Actions) {
  const show = () =>
    both.forEach((b, i) => b.setAttribute("aria-pressed", `${turn.helpful == !i}`));
  const both = (["helpful", "unhelpful"] as const).map((word, i) =>
    iconButton(word, actions.words(word), THUMB, () => actions.rate(turn, !i).then(show)),
  );
  show();
  return h("div", { class: "thumbs" }, ...both);
}

export const retryButton = (words: Words, onclick: () => void) =>
  button("retry", onclick, icon(RETRY), words("retry"));

export const answerOf = (view: Element) => view.querySelector<HTMLElement>(".prose")!;

export function turnView(turn: Turn, actions: Actions) {
  const { question, excerpt, blocks = [], sources = [], suggestions = [], query_id } = turn;
  const answer = h("div", { class: "prose", dir: "auto" }, ...prose(blocks, actions, sources));
  return h(
    "div",
    { class: "turn" },
    h(
      "div",
      { class: "question" },
      excerpt?.text && h("q", { dir: "auto" }, excerpt.text),
      h("div", { dir: "auto" }, question),
    ),
    answer,
    sections(actions.words("sources"), sources, actions, true),
    sections(actions.words("nearest"), suggestions, actions),
    query_id && thumbs(turn, actions),
  );
}
