/** With no room for the outline, the page and the chat side by side, the reader picks one. */
import { button, fill } from "../src/dom";
import type { Words } from "../src/words";

const VIEWS = ["contents", "page", "ask"] as const;
export type View = (typeof VIEWS)[number];

/** On anything wider, the chat is always in view. */
export const phone = matchMedia("(max-width:767.9px)");

/** Returns the function that changes the view. It is kept in the history, for Back and a reload. */
export function viewSwitch(bar: HTMLElement, words: Words<View>) {
  const buttons = VIEWS.map((view) => button(view, () => choose(view), words(view)));

  function choose(view: View) {
    history.replaceState({ ...history.state, view }, "");
    const shown = view == "ask" && !phone.matches ? "page" : view;
    document.body.dataset.view = shown;
    buttons.forEach((each, n) => (each.ariaPressed = `${VIEWS[n] == shown}`));
  }

  phone.onchange = () => choose(history.state.view);
  fill(bar, ...buttons);
  return choose;
}
