/** "Ask about this": a button beside the text that the reader selects. */
import { button, byTouch, icon } from "../dom";
import { formulasIn } from "../formulas";
import { CHAT } from "../icons";
import type { Excerpt } from "../store";

export const MAX_CHARACTERS = 2000;

/** A character is at most two UTF-16 units. */
export const shortened = (text: string) =>
  [...text.slice(0, 2 * MAX_CHARACTERS)].slice(0, MAX_CHARACTERS).join("");

export function placeOf(element: Element): Excerpt {
  const nearest = (name: string) => element.closest(`[${name}]`)?.getAttribute(name) ?? undefined;
  return { chapter: nearest("data-chapter") ?? location.pathname, module: nearest("data-module") };
}

/** Returns the button, and a function that takes the selection on offer, if there is one. */
export function offerSelections(host: HTMLElement, label: string, onAsk: () => void) {
  const offer = button("offer", onAsk, icon(CHAT), label);
  let range: Range | undefined;
  let excerpt: (Excerpt & { range: Range }) | undefined;
  let dragging = false;
  let tabbed = false;

  function place() {
    offer.hidden = !excerpt || dragging;
    if (offer.hidden) return;
    const { left, width, top, bottom } = range!.getBoundingClientRect();
    const clamp = (value: number, max: number) => `${Math.max(8, Math.min(value, max - 8))}px`;
    // Below the text and clear of its handles: a phone puts its own menu above.
    const gap = byTouch() ? 28 : 8;
    const { offsetWidth, offsetHeight, style } = offer;
    style.left = clamp(left + (width - offsetWidth) / 2, innerWidth - offsetWidth);
    style.top = clamp(bottom + gap, innerHeight - offsetHeight);
    offer.hidden = bottom < 0 || top > innerHeight;
  }

  function read() {
    const selection = getSelection()!;
    const text = `${selection}`.trim();
    range = selection.rangeCount ? selection.getRangeAt(0) : undefined;
    const start = range?.startContainer;
    const element = start instanceof Element ? start : start?.parentElement;
    // A selection in a form field or in a shadow root shows as a collapsed range outside it.
    const onPage = element && !range!.collapsed && element.getRootNode() == document;
    // A formula may be drawn with no text at all.
    excerpt =
      onPage && (text || formulasIn(range!)[0])
        ? { ...placeOf(element), text: shortened(text), range: range!.cloneRange() }
        : undefined;
    tabbed = false;
    place();
  }

  // Pressing the button must not clear the selection that it is about.
  offer.onmousedown = (event) => event.preventDefault();
  offer.onkeydown = (event) => {
    event.stopPropagation();
    if (event.key == "Escape") take();
  };
  offer.hidden = true;
  document.addEventListener("selectionchange", read);
  addEventListener("scroll", place, true);
  addEventListener("resize", place);
  for (const type of ["mousedown", "mouseup", "dragend", "contextmenu"])
    addEventListener(
      type,
      (event) => {
        dragging = type == "mousedown" && event.target != host;
        place();
      },
      true,
    );
  // The button is last in the document, so the first Tab after selecting is led to it.
  addEventListener("keydown", (event) => {
    if (event.key != "Tab" || event.shiftKey || offer.hidden || tabbed) return;
    tabbed = true;
    event.preventDefault();
    offer.focus();
  });

  function take() {
    const taken = excerpt;
    excerpt = undefined;
    if (taken) getSelection()!.removeAllRanges();
    place();
    return taken;
  }
  return [offer, take] as const;
}
