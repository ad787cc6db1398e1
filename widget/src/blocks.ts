/** Elements from the gateway's rendering of Markdown (rendering/tree.py). */

/** Text, the number of a citation mark, or an element. */
export type Block =
  string | number | [tag: string, attributes: Record<string, string>, ...children: Block[]];

/** These scroll sideways, which a keyboard can do only with focus. */
const SCROLLS = /^(pre|table)$/;

export function build(block: Block, mark: (n: number) => Node | string): Node | string {
  if (typeof block == "string") return block;
  if (typeof block == "number") return mark(block);
  const [tag, { style = "", ...attributes }, ...children] = block;
  // Of the gateway's tags, MathML's alone start with m.
  const space = tag[0] == "m" ? "1998/Math/MathML" : "1999/xhtml";
  const element = document.createElementNS(`http://www.w3.org/${space}`, tag) as HTMLElement;
  for (const name in attributes) element.setAttribute(name, attributes[name]!);
  // A security policy would refuse it as an attribute.
  if (style) element.style.cssText = style;
  if (SCROLLS.test(tag)) element.tabIndex = 0;
  element.append(...children.map((child) => build(child, mark)));
  return element;
}
