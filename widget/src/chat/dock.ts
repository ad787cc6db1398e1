/** Making room on the page for the panel. */
import type { Shell } from "../shell";

/** A page whose text would be narrower than on a phone keeps its width, and the panel floats. */
const NARROWEST_TEXT = 340;
/** What is fixed to the window and no taller than this is a button, which may lie over the text. */
const TALLEST_BUTTON = 100;

const box = (element: Element) => element.getBoundingClientRect();
const overlap = (one: DOMRect, other: DOMRect, shift = 0) =>
  one.right + shift > other.left + 1 && one.left + shift < other.right - 1;

export function docking({ dom }: Shell, panel: HTMLElement) {
  const sheet = dom.addStyles(document);
  const moved: Animation[] = [];

  return (wanted: boolean) => {
    const text =
      document.querySelector("article") ??
      document.querySelector("main,[role=main]") ??
      document.body;
    // Lines wrap anew, and the reader's place should stay where it is.
    const place = document.elementFromPoint(box(text).x + box(text).width / 3, innerHeight / 3);
    const top = place && box(place).top;

    for (const animation of moved.splice(0)) animation.cancel();
    panel.style.cssText = "";
    panel.classList.add("docked");
    const docked = box(panel);
    const { width } = docked;
    const shift = docked.left ? -width : width;
    if (wanted)
      sheet.replaceSync(
        `@media screen{html{position:relative;width:auto!important;margin-inline-end:${width}px!important}}`,
      );
    const fits = wanted && box(text).width >= NARROWEST_TEXT && !overlap(box(text), docked);
    if (!panel.classList.toggle("docked", fits)) sheet.replaceSync("");
    // What is fixed to the window takes no notice of the margin.
    else
      for (const element of document.querySelectorAll<HTMLElement>("body *"))
        if (!element.offsetParent && getComputedStyle(element).position == "fixed") {
          const own = box(element);
          const frame =
            own.width > innerWidth / 2
              ? { maxWidth: `${own.width - width}px` }
              : own.height > TALLEST_BUTTON && overlap(own, box(text), shift)
                ? {}
                : { translate: `${shift}px` };
          if (overlap(own, docked)) moved.push(element.animate([frame, frame], { fill: "both" }));
        }
    if (place && scrollY) scrollBy({ top: box(place).top - top!, behavior: "instant" });
  };
}
