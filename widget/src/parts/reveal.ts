/**
 * Following a source on this site. A browser's own text fragment takes the first match on the page,
 * opens no tab, and may match the chat's copy of the sentence, so this does the work instead.
 */
import { find, highlight } from "../find";
import type { Source } from "../reply";
import type { Shell } from "../shell";

/** A site's own scripts may redraw the page, or scroll it, for a while after it has loaded. */
const [WATCH_MS, EVERY_MS] = [20_000, 200];
/** How many looks to spend on text that is not there yet, and on keeping found text in view. */
const LOOKS = 20;
/** Clear of a site's sticky header. */
const TOP = 110;
const GAP = 16;

let watching: AbortController | undefined;
let sheet: CSSStyleSheet | undefined;

export function go(shell: Shell, source: Source, address: string) {
  const url = new URL(address.replace(/#?:~:.*/, ""));
  shell.state.target = { ...source, url: url.href };
  if (url.pathname + url.search == location.pathname + location.search) {
    if (url.hash) location.hash = url.hash;
    else scrollTo(0, 0);
    return arrive(shell);
  }
  shell.save();
  // With no storage to carry the source over, the browser's own highlight is better than none.
  location.assign(hasStorage() ? url : address);
}

function hasStorage() {
  try {
    return sessionStorage.length > 0;
  } catch {
    return false;
  }
}

export function arrive(shell: Shell) {
  const { text, url } = shell.state.target!;
  shell.state.target = undefined;
  shell.save();
  sheet ??= shell.dom.addStyles(
    document,
    "::highlight(bookside){background-color:#ffe27a;color:#1c1a14}",
  );
  CSS.highlights?.delete("bookside");
  watching?.abort();
  watching = new AbortController();
  const { signal } = watching;
  let range: Range | undefined;
  let mayScroll = true;
  let looks = LOOKS;
  for (const type of ["wheel", "touchmove", "pointerdown", "keydown"])
    addEventListener(type, () => (mayScroll = false), { signal, passive: true });

  function show() {
    const fresh = !range || range.collapsed;
    if (range?.collapsed) looks = LOOKS;
    if (signal.aborted || looks-- <= 0) return;
    if (fresh) {
      const main = document.querySelector("main,[role=main]") ?? document.body;
      range = find(text, main, anchorOf(url)) ?? find(text, main);
      if (!range) return;
      highlight(range);
    }
    if (!mayScroll) return;
    const element = range!.startContainer.parentElement!;
    unfold(element);
    const card = shell.root.querySelector<HTMLElement>("dialog[open]:not(.docked)");
    const { top, bottom } = range!.getBoundingClientRect();
    if (fresh || top < TOP / 2 || (bottom > innerHeight && top > TOP + 1)) {
      element.scrollIntoView({ block: "nearest", behavior: "instant" });
      const wanted = card ? TOP : Math.max(TOP, (innerHeight - (bottom - top)) / 3);
      scrollBy({ top: range!.getBoundingClientRect().top - wanted, behavior: "instant" });
    }
    if (card) moveClear(card, range!.getBoundingClientRect());
  }

  show();
  for (let after = EVERY_MS; after <= WATCH_MS; after += EVERY_MS) setTimeout(show, after);
}

function anchorOf(url: string) {
  const id = new URL(url).hash.slice(1);
  try {
    return document.getElementById(id) ?? document.getElementById(decodeURIComponent(id));
  } catch {
    // A percent sign that encodes nothing.
  }
}

const isShown = (element: Element) => element.getClientRects().length > 0;

/** Opens each `details` and tab round `element`, by the page's own controls, outermost first. */
function unfold(element: HTMLElement) {
  const parent = element.parentElement;
  if (!parent) return;
  unfold(parent);
  if (parent instanceof HTMLDetailsElement) {
    if (element.localName != "summary" && !(parent.open && isShown(element)))
      parent.querySelector("summary")?.click();
  } else if (!isShown(element) && isShown(parent)) tabOf(element)?.click();
}

/** Generators agree only that the nth tab, or radio button, shows the nth panel. */
function tabOf(panel: HTMLElement) {
  const kind = (element: Element) => element.localName + element.role + element.classList[0];
  const panels = [...panel.parentElement!.children].filter((each) => kind(each) == kind(panel));
  for (const holder of [panel.parentElement, panel.parentElement!.parentElement]) {
    const tabs = [...(holder?.querySelectorAll<HTMLElement>("[role=tab],[type=radio]") ?? [])];
    const own = tabs.filter((tab) => !panels.some((each) => each.contains(tab)));
    if (own.length == panels.length) return own[panels.indexOf(panel)];
  }
}

/** A panel that floats takes the larger of the spaces above and below the highlight. */
function moveClear(card: HTMLElement, lit: DOMRect) {
  card.style.cssText = "";
  const { top, left, right } = card.getBoundingClientRect();
  if (lit.bottom < top || lit.right < left || lit.left > right) return;
  const below = innerHeight - lit.bottom;
  card.style.maxHeight = `${Math.max(below, lit.top, 280) - 2 * GAP}px`;
  if (lit.top > below) card.style.insetBlock = "0 auto";
}
