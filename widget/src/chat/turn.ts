/** How a question and its answer look. */
import { type Block, build } from "../blocks";
import type { Child } from "../dom";
import { THUMB } from "../icons";
import type { Shell } from "../shell";
import type { Turn } from "../store";
import type { Words } from "../words";
import type { Source } from "./api";
import { addressOf, isPdf } from "./links";

export interface Actions {
  shell: Shell;
  words: Words;
  send(question: string, retried?: Turn): void;
  follow(source: Source, event: MouseEvent): void;
  rate(turn: Turn, helpful: boolean, thumbs: HTMLElement): Promise<void>;
}

export const answerOf = (view: Element) => view.querySelector<HTMLElement>(".prose")!;

export function views({ shell, words, follow, rate }: Actions) {
  const { h, iconButton } = shell.dom;

  function link(source: Source, ...children: Child[]) {
    const element = h("a", { href: addressOf(source, shell.host.dataset.siteUrl) }, ...children);
    // A browser's PDF viewer has no room for the chat.
    if (isPdf(source)) element.target = "_blank";
    element.onclick = (event) => follow(source, event);
    return element;
  }

  const prose = (blocks: Block[], sources: Turn["sources"] = []) =>
    blocks.map((block) =>
      build(block, (n) => {
        const source = sources[n - 1];
        const mark = source ? link(source, `${source.number}`) : h("span", {}, `${n}`);
        mark.className = "mark";
        if (source)
          mark.setAttribute("aria-label", `${source.number}: ${(mark.title = source.title)}`);
        return mark;
      }),
    );

  function sections(label: string, sources: Turn["sources"] = []) {
    const rows = sources.map(
      (source, index) =>
        source &&
        !sources.slice(0, index).some((other) => source.number && other?.number == source.number) &&
        link(
          source,
          !!source.number && h("span", { class: "mark" }, `${source.number}`),
          h("span", { dir: "auto" }, source.title, " ", h("small", {}, source.page)),
        ),
    );
    const attributes = { class: "sources", role: "group", "aria-label": label };
    return rows.some(Boolean) && h("div", attributes, h("small", {}, label), ...rows);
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
    const { question, excerpt, blocks = [], sources, suggestions, query_id, kind = "" } = turn;
    const answer = h("div", { class: "prose", dir: "auto" }, ...prose(blocks, sources));
    return h(
      "div",
      { class: "turn", "data-kind": kind },
      h(
        "div",
        { class: "question" },
        excerpt?.text && h("q", { dir: "auto" }, excerpt.text),
        h("div", { dir: "auto" }, question),
      ),
      answer,
      answer.querySelector(".unsupported") &&
        h("small", { class: "caution" }, words("unsupported")),
      kind != "quiz" && sections(words("sources"), sources),
      sections(words("nearest"), suggestions),
      query_id && thumbs(turn),
    );
  }

  return { prose, turnView };
}
