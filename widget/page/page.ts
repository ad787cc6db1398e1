/** The book's front page: its outline and its text beside the chat, since it may have no site. */
import { type Block, build } from "../src/blocks";
import { addressOf, isPdf, onFrontPage, playerOf } from "../src/chat/links";
import { button, fill, h } from "../src/dom";
import { find, highlight } from "../src/find";
import { dress } from "../src/parts/rich";
import type { Source } from "../src/reply";
import { CHAT, LAUNCHER, PAGE, RICH, translationFor, wordsOf } from "../src/words";
import { signOut } from "./sign_out";
import { phone, viewSwitch } from "./views";

interface Entry {
  title: string;
  url: string;
  /** Which of the sections at that address, from 0. */
  nth?: number;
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

/** In pixels from the top of the page's pane. */
const UNDER_BAR = 60;
/** Characters that fit in an address, in any script. */
const LONGEST_MARK = 400;

const byId = (id: string) => document.getElementById(id)!;
const chat = document.querySelector<HTMLElement>("bookside-chat")!;
const [outline, reader] = [byId("outline"), byId("reader")];
const site = chat.dataset.siteUrl;
const { lang } = document.documentElement;
const bookTitle = document.title;

const pageOf = (url: string) => url.split("#")[0]!;
const linkTo = (url: string, nth = 0) => onFrontPage(url) + (nth ? `;${nth}` : "");
const pagesIn = (entries: Entry[]): Entry[] =>
  entries.flatMap((entry) => [...(entry.url ? [entry] : []), ...pagesIn(entry.children)]);

/** The place that the address names. Its `url` is empty if there is none. */
function wanted() {
  const [, url = "", nth = 0] = /^#(\/.*?)(?:;(\d+))?$/.exec(location.hash) ?? [];
  return { url: decoded(url), nth: +nth };
}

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
  if (!response.ok) throw new Error(response.statusText, { cause: response.status });
  return response.json();
}

/** Which page is shown, and whether the reader chose it. */
function tellChat(url = "") {
  chat.dataset.chapter = pageOf(url);
  chat.dataset.front = wanted().url ? "page" : "cover";
}

function list(entries: Entry[]): HTMLElement {
  const items = entries.map(({ title, url, nth, children }) =>
    h(
      "li",
      {},
      url ? h("a", { href: linkTo(url, nth) }, title) : h("span", {}, title),
      children.length > 0 && list(children),
    ),
  );
  return h("ol", { lang, dir: "auto" }, ...items);
}

async function start() {
  const translation = await translationFor(chat, location.href);
  const { retry } = CHAT;
  const words = wordsOf(chat, translation, { ...LAUNCHER, ...PAGE, ...RICH, retry });
  const choose = viewSwitch(byId("views"), words);
  const restoreView = () => choose(history.state?.view ?? (wanted().url ? "page" : "ask"));
  const locate = (path: string) => new URL(site ? path : `.${path}`, site || location.href).href;
  const failure = (retry: () => void) =>
    h("p", { class: "failure" }, words("missing"), " ", button("", retry, words("retry")));
  let pages: Entry[] = [];
  let loaded: (Part & { article: HTMLElement }) | undefined;
  /** Those of the open page, which for a book in one file are all the outline that it has. */
  let headings: HTMLElement | undefined;
  let latest = 0;

  const sectionsAt = (url: string) =>
    [...(loaded?.article.querySelectorAll("section") ?? [])].filter((s) => s.dataset.url == url);

  async function partAt(url: string) {
    if (sectionsAt(url)[0]) return loaded;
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

  /** The cited page as it was printed. The gateway has a picture only of a PDF that it serves. */
  function showPicture({ url, text }: Source, after: Element) {
    const [path, page] = url.split("#page=");
    if (!page) return;
    const src = `.${path}?${new URLSearchParams({ page, mark: text.slice(0, LONGEST_MARK) })}`;
    const picture = h("img", { src, alt: words("picture", page) });
    const turn = latest;
    picture.onload = () =>
      turn == latest &&
      after.after(h("a", { class: "printed", href: src, target: "_blank" }, picture));
  }

  /** A transcript's recording, ready to play from that minute, if the gateway serves it. */
  function showRecording(place: Source, section: Element) {
    const tag = playerOf(place);
    if (!tag) return;
    const player = h(tag, { class: "printed", src: `.${place.url}`, controls: "" });
    const turn = latest;
    player.preload = "metadata";
    player.onloadedmetadata = () => turn == latest && section.append(player);
  }

  /** With no place in the address, it is the first page. */
  async function show() {
    const turn = ++latest;
    const { url: chosen, nth } = wanted();
    const url = chosen || pages[0]?.url;
    const source: Source | undefined = history.state?.source;
    restoreView();
    tellChat(url);
    if (!url) return;
    let isAbsent = false;
    const part = await partAt(url).catch((error: Error) => void (isAbsent = error.cause == 404));
    if (turn != latest) return;
    const article = (loaded = part)?.article;
    article?.querySelector(".printed")?.remove();
    document.title = [...new Set([(chosen && part?.title) || bookTitle, bookTitle])].join(" · ");

    const place = source ?? { url, title: "", page: "", text: "" };
    const onSite = site && addressOf(place, site);
    const bar = h(
      "div",
      { class: "bar" },
      onSite
        ? h("a", { href: onSite, target: "_blank" }, words("site"))
        : h("bdi", {}, decoded(isPdf(place) ? url : pageOf(url)) || url),
    );
    const end = neighbours(pageOf(url));
    const problem = isAbsent ? h("p", { class: "failure" }, words("absent")) : failure(show);
    fill(reader, bar, article ?? problem, end);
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

    const section = url.includes("#") || nth ? sectionsAt(url)[nth] : undefined;
    const range = source && find(source.text, article, section);
    if (section) {
      // Without room below it, one of the last sections could not reach the top.
      const rest = end.getBoundingClientRect().bottom - section.getBoundingClientRect().top;
      if (!range)
        end.style.marginBottom = `${Math.max(0, reader.clientHeight - UNDER_BAR - rest)}px`;
      scrollWithin(reader, section);
    }
    if (range) {
      range.startContainer.parentElement!.closest("details")?.setAttribute("open", "");
      highlight(range);
      scrollWithin(reader, range, true);
    }
    const cited = range?.endContainer.parentElement!.closest("section > *");
    if (source && section) showPicture(source, cited ?? section.lastElementChild!);
    if (section) showRecording(place, section);
  }

  function open(source: Source) {
    const isSame = location.hash == linkTo(source.url);
    history[isSame ? "replaceState" : "pushState"]({ source }, "", linkTo(source.url));
    return show();
  }

  async function describe() {
    const book = await get<{ outline: Entry[] }>("api/book").catch(() => {});
    pages = pagesIn(book?.outline ?? []);
    fill(outline, h("h2", {}, words("contents")), book ? list(book.outline) : failure(describe));
    show();
  }

  const sourceOf = (event: Event) => (event as CustomEvent<Source | null>).detail;
  chat.addEventListener("bookside-open", () => phone.matches && choose("ask"));
  chat.addEventListener("bookside-answer", (event) => {
    // On a phone the source would hide the answer.
    if (sourceOf(event) && !phone.matches) open(sourceOf(event)!);
  });
  chat.addEventListener("bookside-follow", async (event) => {
    event.preventDefault();
    await open(sourceOf(event)!);
    reader.focus({ preventScroll: true });
  });
  // A link to the address that is already shown leaves the history, and so the view, as it is.
  outline.onclick = ({ target }) => {
    if (target instanceof HTMLAnchorElement && target.hash == location.hash) choose("page");
  };
  addEventListener("popstate", show);

  document.body.lang = translation.lang ?? "en";
  document.body.dir = translation.dir ?? "ltr";
  outline.ariaLabel = words("contents");
  reader.ariaLabel = words("reading");
  const access = byId("access");
  const problem = h("span", { role: "alert" });
  const leave = async () => fill(problem, !(await signOut()) && words("unreachable"));
  if (access.dataset.access == "private")
    fill(access, problem, " ", button("", leave, words("leave")));
  restoreView();
  describe();
}

/** Scrolls the pane alone, and not the window. With `ifHidden`, only what is out of sight. */
function scrollWithin(pane: HTMLElement, target: Element | Range, ifHidden = false) {
  const [own, { top, bottom }] = [pane.getBoundingClientRect(), target.getBoundingClientRect()];
  if (ifHidden && top > own.top && bottom < own.bottom) return;
  pane.scrollTop += top - own.top - (ifHidden ? own.height / 3 : UNDER_BAR);
}

// The widget follows its site's text; this page follows the reader's system.
const dark = matchMedia("(prefers-color-scheme:dark)");
(dark.onchange = () => (document.body.dataset.theme = dark.matches ? "dark" : "light"))();
tellChat(wanted().url);
start();
