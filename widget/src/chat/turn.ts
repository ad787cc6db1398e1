/** How a question and its answer look. */
import { type Block, build } from "../blocks";
import { THUMB } from "../icons";
import type { Source } from "../reply";
import type { Shell } from "../shell";
import type { Turn } from "../store";
import type { Word, Words } from "../words";
import { addressOf, isFile, onFrontPage } from "./links";
import { withCode } from "./question";

export interface Actions {
  shell: Shell;
  words: Words;
  follow(source: Source, event: MouseEvent): void;
  rate(turn: Turn, helpful: boolean, thumbs: HTMLElement): Promise<void>;
}

export const answerOf = (view: Element) => view.querySelector<HTMLElement>(".prose")!;

export function views({ shell, words, follow, rate }: Actions) {
  const { fill, h, iconButton } = shell.dom;

  function link(source: Source, element: HTMLAnchorElement) {
    const { front, siteUrl, links } = shell.host.dataset;
    element.href = front && !siteUrl ? onFrontPage(source.url) : addressOf(source, siteUrl);
    if (links == "front-page")
      element.href = `${new URL(".", shell.gateway)}${onFrontPage(source.url)}`;
    // A browser's PDF viewer or player has no room for the chat.
    if (isFile(source) || links == "front-page") element.target = "_blank";
    element.onclick = (event) => follow(source, event);
    return element;
  }

  const prose = (blocks: Block[], sources: Source[] = []) =>
    blocks.map((block) =>
      build(block, (n) => {
        const source = sources[n - 1];
        const mark = source ? link(source, h("a", {}, `${source.number}`)) : h("span", {}, `${n}`);
        mark.className = "mark";
        if (source)
          mark.setAttribute("aria-label", `${source.number}: ${(mark.title = source.title)}`);
        return mark;
      }),
    );

  /** The button follows a quotation's two forms: as it was quoted, and with its context. */
  function expandable(button: HTMLElement) {
    const long = button.previousElementSibling as HTMLElement;
    const short = long.previousElementSibling as HTMLElement;
    const show = (open: boolean) => {
      long.hidden = !(short.hidden = open);
      button.setAttribute("aria-expanded", `${open}`);
      fill(button, words(open ? "less" : "more"));
    };
    button.onclick = () => {
      show(!short.hidden);
      // Closing a long one would leave the reader far below it.
      if (long.hidden) button.parentElement!.scrollIntoView({ block: "nearest" });
    };
    show(false);
  }

  function answerView({ blocks = [], sources, links = [], query_id }: Turn) {
    const answer = h("div", { class: "prose" }, ...prose(blocks, sources));
    const each = (selector: string) => answer.querySelectorAll<HTMLAnchorElement>(selector);
    // Only a finished reply's blocks say their direction.
    if (!query_id) answer.dir = "auto";
    for (const anchor of each("[data-link]")) link(links[+anchor.dataset.link!]!, anchor);
    for (const label of each("[data-word]"))
      fill(label, words(label.dataset.word as Word, label.dataset.n));
    each(".more").forEach(expandable);
    return answer;
  }

  function sections(label: string, sources: Source[] = []) {
    const rows = sources.map((source) =>
      link(
        source,
        h(
          "a",
          {},
          !!source.number && h("span", { class: "mark" }, `${source.number}`),
          h("span", { dir: "auto" }, source.title, " ", h("small", {}, source.page)),
        ),
      ),
    );
    const attributes = { class: "sources", role: "group", "aria-label": label };
    return rows[0] && h("div", attributes, h("small", {}, label), ...rows);
  }

  function thumbs(turn: Turn) {
    const show = () =>
      both.forEach((b, i) => b.setAttribute("aria-pressed", `${turn.helpful == !i}`));
    const both = (["helpful", "unhelpful"] as const).map((word, i) =>
      iconButton(word, words(word), THUMB, () => rate(turn, !i, row).then(show)),
    );
    const row: HTMLElement = h("div", { class: "thumbs" }, ...both);
    show();
    return row;
  }

  function turnView(turn: Turn) {
    const { question, excerpt, attachment, listed, suggestions, query_id } = turn;
    return h(
      "div",
      { class: "turn" },
      h(
        "div",
        { class: "question" },
        excerpt?.text && h("q", { dir: "auto" }, excerpt.text),
        attachment && h("pre", { tabindex: "0" }, attachment),
        h("div", { dir: "auto" }, ...prose(withCode(question))),
      ),
      answerView(turn),
      sections(words("sources"), listed),
      sections(words("nearest"), suggestions),
      query_id && thumbs(turn),
    );
  }

  return { prose, sections, turnView };
}
