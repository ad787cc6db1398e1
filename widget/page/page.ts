/** The book's front page: its outline and its text beside the chat, since it may have no site. */
import { type Block, build } from "../src/blocks";
import { addressOf, isPdf } from "../src/chat/links";
import { button, fill, h } from "../src/dom";
import { find, highlight } from "../src/find";
import { dress } from "../src/parts/rich";
import type { Source } from "../src/reply";
import { CHAT, PAGE, RICH, translationFor, wordsOf } from "../src/words";

interface Entry {
  title: string;
  url: string;
  children: Entry[];
}

/** A page, or as much of a long one as is shown at once. */
interface Part {
  title: string;
  blocks: Block[];
  headings: Entry[];
  previous: Entry | null;
  next: Entry | null;
}

const byId = (id: string) => document.getElementById(id)!;
const chat = document.querySelector<HTMLElement>("bookside-chat")!;
const [outline, reader] = [byId("outline"), byId("reader")];
const site = chat.dataset.siteUrl;
const { lang } = document.documentElement;

const pageOf = (url: string) => url.split("#")[0]!;
/** The address keeps the place, so that a reload, Back and a shared link all find it. */
const linkTo = (url: string) => `#${encodeURIComponent(url).replaceAll("%2F", "/")}`;
const pagesIn = (entries: Entry[]): Entry[] =>
  entries.flatMap((entry) => [...(entry.url ? [entry] : []), ...pagesIn(entry.children)]);

const wantedUrl = () => (location.hash.startsWith("#/") ? decoded(location.hash.slice(1)) : "");

/** Empty if the text is not percent-encoded rightly. */
function decoded(text: string) {
  try {
    return decodeURIComponent(text);
  } catch {
    return "";
  }
}

async function get<Reply>(route: string): Promise<Reply> {
  const response = await fetch(route, { signal: AbortSignal.timeout(30_000) });
  // The access code has changed, and this address now asks for it.
  if (response.status == 401) location.reload();
  if (!response.ok) throw new Error(response.statusText);
  return response.json();
}

function list(entries: Entry[]): HTMLElement {
  const items = entries.map(({ title, url, children }) =>
    h(
      "li",
      {},
      url ? h("a", { href: linkTo(url) }, title) : h("span", {}, title),
      children.length > 0 && list(children),
    ),
  );
  return h("ol", { lang, dir: "auto" }, ...items);
}

async function start() {
  const translation = await translationFor(chat, location.href);
  const words = wordsOf(chat, translation, { ...PAGE, ...RICH, retry: CHAT.retry });
  const locate = (path: string) => new URL(path, site || location.href).href;
  const failure = (retry: () => void) =>
    h("p", { class: "failure" }, words("missing"), " ", button("", retry, words("retry")));
  let pages: Entry[] = [];
  let loaded: (Part & { article: HTMLElement }) | undefined;
  /** Those of the open page, which for a book in one file are all the outline that it has. */
  let headings: HTMLElement | undefined;
  let latest = 0;

  const sectionAt = (url: string) =>
    [...(loaded?.article.querySelectorAll("section") ?? [])].find((s) => s.dataset.url == url);

  async function partAt(url: string) {
    if (sectionAt(url)) return loaded;
    const part = await get<Part>(`page/read?page=${encodeURIComponent(url)}`);
    const article = h(
      "article",
      { class: "prose", lang, "data-chapter": pageOf(url) },
      h("h2", { dir: "auto" }, part.title),
      ...part.blocks.map((block) => build(block, String)),
    );
    for (const summary of article.querySelectorAll("summary")) fill(summary, words("solution"));
    return { ...part, article };
  }

  function neighbours(url: string) {
    const at = pages.findIndex((page) => page.url == url);
    const links = (["previous", "next"] as const).map((word, n) => {
      const page = loaded?.[word] ?? (at >= 0 && pages[at + 2 * n - 1]);
      if (!page) return;
      const name = h("span", { lang, dir: "auto" }, page.title);
      return h("a", { class: word, href: linkTo(page.url) }, h("small", {}, words(word)), name);
    });
    return h("div", { class: "neighbours" }, ...links);
  }

  /** With no place in the address, a wide window shows the first page. */
  async function show() {
    const turn = ++latest;
    const chosen = wantedUrl();
    const url = chosen || pages[0]?.url;
    const source: Source | null = history.state;
    document.body.classList.toggle("reading", !!chosen);
    chat.dataset.chapter = pageOf(chosen);
    if (!url) return;
    const part = await partAt(url).catch(() => undefined);
    if (turn != latest) return;
    const article = (loaded = part)?.article;

    const place = source ?? { url, title: "", page: "", text: "" };
    const onSite = site && addressOf(place, site);
    const bar = h(
      "div",
      { class: "bar" },
      h("a", { class: "back", href: "#" }, words("contents")),
      onSite
        ? h("a", { href: onSite, target: "_blank" }, words("site"))
        : h("bdi", {}, decoded(isPdf(place) ? url : pageOf(url)) || url),
    );
    fill(reader, bar, article ?? failure(show), neighbours(pageOf(url)));
    headings?.remove();
    for (const link of outline.querySelectorAll("a")) {
      const isOpen = link.getAttribute("href") == linkTo(pageOf(url));
      link.ariaCurrent = isOpen ? "page" : null;
      if (!isOpen) continue;
      if (part?.headings[1] && !link.nextSibling) {
        link.after((headings = list(part.headings)));
        headings.className = "headings";
      }
      scrollWithin(outline, link, true);
    }
    reader.scrollTop = 0;
    CSS.highlights?.delete("bookside");
    if (!article) return;
    dress(article, words, locate);

    const section = url.includes("#") ? sectionAt(url) : undefined;
    const range = source && find(source.text, article, section);
    if (section) scrollWithin(reader, section);
    if (!range) return;
    range.startContainer.parentElement!.closest("details")?.setAttribute("open", "");
    highlight(range);
    scrollWithin(reader, range, true);
  }

  function open(source: Source) {
    const isSame = wantedUrl() == source.url;
    history[isSame ? "replaceState" : "pushState"](source, "", linkTo(source.url));
    return show();
  }

  async function describe() {
    const book = await get<{ outline: Entry[] }>("api/book").catch(() => {});
    pages = pagesIn(book?.outline ?? []);
    fill(outline, h("h2", {}, words("contents")), book ? list(book.outline) : failure(describe));
    show();
  }

  const sourceOf = (event: Event) => (event as CustomEvent<Source | null>).detail;
  chat.addEventListener("bookside-answer", (event) => sourceOf(event) && open(sourceOf(event)!));
  chat.addEventListener("bookside-follow", async (event) => {
    event.preventDefault();
    await open(sourceOf(event)!);
    reader.scrollIntoView({ block: "nearest" });
    reader.focus({ preventScroll: true });
  });
  addEventListener("popstate", show);

  document.body.lang = translation.lang ?? "en";
  document.body.dir = translation.dir ?? "ltr";
  outline.ariaLabel = words("contents");
  reader.ariaLabel = words("reading");
  const tag = `<script async src="${new URL("widget.js", location.href)}"></script>`;
  const setting = h("code", {}, "BOOKSIDE_ALLOWED_ORIGINS");
  fill(
    byId("install"),
    h("summary", {}, words("install")),
    h("div", { id: "tag" }, h("p", {}, words("paste"), " ", setting), h("pre", {}, tag)),
  );
  dress(byId("install"), words, locate);
  describe();
}

/** Scrolls the pane alone, and not the window. With `ifHidden`, only what is out of sight. */
function scrollWithin(pane: HTMLElement, target: Element | Range, ifHidden = false) {
  const [own, { top, bottom }] = [pane.getBoundingClientRect(), target.getBoundingClientRect()];
  if (ifHidden && top > own.top && bottom < own.bottom) return;
  pane.scrollTop += top - own.top - (ifHidden ? own.height / 3 : 60);
}

// The widget follows its site's text; this page follows the reader's system.
const dark = matchMedia("(prefers-color-scheme:dark)");
(dark.onchange = () => (document.body.dataset.theme = dark.matches ? "dark" : "light"))();
start();
