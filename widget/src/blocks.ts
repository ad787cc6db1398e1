/** Elements from the gateway's rendering of Markdown (blocks.py). */
import { copy, fill, h, icon, iconButton } from "./dom";
import { COPY, DONE } from "./icons";
import type { Words } from "./words";

/** Text, the number of a citation mark, or an element. */
export type Block =
  | string
  | number
  | [tag: keyof HTMLElementTagNameMap, attributes: Record<string, string>, ...children: Block[]];

export function build(block: Block, words: Words, mark: (n: number) => Node): Node | string {
  if (typeof block == "string") return block;
  if (typeof block == "number") return mark(block);
  const [tag, attributes, ...children] = block;
  const element = h(tag, attributes, ...children.map((child) => build(child, words, mark)));
  // These two scroll sideways, which a keyboard can do only with focus.
  if (tag == "pre" || tag == "table") element.tabIndex = 0;
  if (tag != "pre") return element;

  const show = (path: string, label: string) => {
    fill(copier, icon(path));
    copier.setAttribute("aria-label", label);
  };
  const copier = iconButton("copy", words("copy"), COPY, async () => {
    // A final newline would run a pasted command at once.
    await copy(element.textContent.replace(/\n$/, ""), copier);
    show(DONE, words("copied"));
    setTimeout(show, 2000, COPY, words("copy"));
  });
  return h("div", { class: "code", dir: "ltr" }, element, copier);
}
