/** Building elements. No string is ever parsed as HTML. */

export type Child = Node | string | false | null | undefined;

export const byTouch = () => matchMedia("(pointer:coarse)").matches;

export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string> = {},
  ...children: Child[]
) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  fill(element, ...children);
  return element;
}

export function fill(element: Element, ...children: Child[]) {
  element.replaceChildren(...(children.filter(Boolean) as (Node | string)[]));
}

export function icon(path: string) {
  const create = (tag: string) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const svg = create("svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(create("path")).setAttribute("d", path);
  return svg;
}

export function button(name: string, onclick: () => void, ...children: Child[]) {
  const element = h("button", { type: "button", class: name }, ...children);
  element.onclick = onclick;
  return element;
}

export function iconButton(name: string, label: string, path: string, onclick: () => void) {
  const element = button(`icon ${name}`, onclick, icon(path));
  element.title = label;
  element.setAttribute("aria-label", label);
  return element;
}

/** Unlike a <style> element, a constructed sheet needs no exception in a security policy. */
export function addStyles(to: DocumentOrShadowRoot, styles = "") {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(styles);
  to.adoptedStyleSheets.push(sheet);
  return sheet;
}
