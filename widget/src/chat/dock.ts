/** Making room on the page for the panel. */
import type { Shell } from "../shell";

/** A page whose text would be narrower than on a phone keeps its width, and the panel floats. */
const NARROWEST_TEXT = 340;

export function docking({ dom, host }: Shell, panel: HTMLElement) {
  const sheet = dom.addStyles(document);
  let moved: Animation[] = [];

  return (wanted: boolean) => {
    const text = document.querySelector("article") ?? document.querySelector("main,[role=main]");
    const box = (element: Element) => element.getBoundingClientRect();
    const column = () => box(text ?? document.body);
    // Lines wrap anew, and the reader's place should stay where it is.
    const place = document.elementFromPoint(column().x + column().width / 3, innerHeight / 3);
    const top = place && box(place).top;
    const room = (width: number) =>
      sheet.replaceSync(
        width
          ? `@media screen{html{margin-inline-end:${width}px!important;width:auto!important}}`
          : "",
      );

    for (const animation of moved) animation.cancel();
    moved = [];
    panel.style.cssText = "";
    panel.classList.add("docked");
    const { left, right, width } = box(panel);
    const isUnder = (other: DOMRect) => other.right > left + 1 && other.left < right - 1;
    room(wanted ? width : 0);
    const fits = wanted && column().width >= NARROWEST_TEXT && !isUnder(column());
    panel.classList.toggle("docked", fits);
    if (!fits) room(0);
    // What is fixed to the window takes no notice of the margin.
    else
      for (const element of document.querySelectorAll<HTMLElement>("body *"))
        if (
          !element.offsetParent &&
          element != host &&
          getComputedStyle(element).position == "fixed"
        ) {
          const own = box(element);
          const frame =
            own.width > innerWidth / 2
              ? { maxWidth: `${own.width - width}px` }
              : { translate: `${left ? -width : width}px` };
          if (isUnder(own)) moved.push(element.animate([frame, frame], { fill: "both" }));
        }
    if (place && scrollY) scrollBy({ top: box(place).top - top!, behavior: "instant" });
  };
}
