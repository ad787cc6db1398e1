/** What only some answers need: code, maths, figures, tables. The page at `/` uses it too. */
import { folderOf } from "../chat/links";
import { fill, h, icon, iconButton } from "../dom";
import { COPY, DONE } from "../icons";
import type { Shell } from "../shell";
import { RICH, type Words } from "../words";

export { default as styles } from "./rich.css";

/** A formula that scrolls sideways needs focus. One in a closed quotation has no size as yet. */
const formulaSizes = new ResizeObserver((entries) => {
  for (const { target } of entries)
    if (target.scrollWidth > target.clientWidth) (target as HTMLElement).tabIndex = 0;
});

async function copy(text: string, near: HTMLElement) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // Plain http has no clipboard API.
    const field = h("textarea", {}, text);
    near.after(field);
    field.select();
    document.execCommand("copy");
    field.remove();
    near.focus();
  }
}

function frame(listing: HTMLElement, words: Words<keyof typeof RICH>) {
  const show = (path: string, label: string) => {
    fill(copier, icon(path));
    copier.setAttribute("aria-label", label);
  };
  const copier = iconButton("copy", words("copy"), COPY, async () => {
    // A final newline would run a pasted command at once.
    await copy(listing.textContent.replace(/\n$/, ""), copier);
    show(DONE, words("copied"));
    setTimeout(show, 2000, COPY, words("copy"));
  });
  const isOutput = listing.dataset.language == "output";
  const holder = h("div", { class: isOutput ? "code output" : "code", dir: "ltr" });
  listing.replaceWith(holder);
  fill(holder, isOutput && h("small", {}, words("output")), listing, !isOutput && copier);
}

/** `locate` gives the address of a path on the book's site. */
export function dress(
  within: Element,
  words: Words<keyof typeof RICH>,
  locate: (path: string) => string,
) {
  for (const listing of within.querySelectorAll<HTMLElement>(":not(.code) > pre"))
    frame(listing, words);
  for (const formula of within.querySelectorAll<HTMLElement>("math[display=block]"))
    formulaSizes.observe(formula);
  for (const picture of within.querySelectorAll<HTMLImageElement>("img:not([src])")) {
    // The site may lack it, or forbid it.
    picture.onerror = () => {
      const figure = picture.closest("figure");
      if (figure) figure.remove();
      else picture.replaceWith(picture.alt);
    };
    picture.src = locate(picture.dataset.src!);
  }
}

export function enrich(log: Element, shell: Shell) {
  const { front, siteUrl: site } = shell.host.dataset;
  const sources = shell.state.turns.flatMap((turn) => turn.sources?.[0] ?? turn.links?.[0] ?? []);
  const folder = site ? "" : front ? "." : (sources.map(folderOf).find(Boolean) ?? "");
  dress(log, shell.words(RICH), (path) => new URL(folder + path, site || location.href).href);
}
