/** The page at `/`: shows cited passages beside the chat, since the book may have no site yet. */
import { post, type Source } from "../src/api";
import { type Block, build } from "../src/blocks";
import { fill, h } from "../src/dom";
import { wordsOf } from "../src/words";

type Passage = Source & { chapter_id?: string; file_path?: string };

const byId = (id: string) => document.getElementById(id)!;
const chat = document.querySelector<HTMLElement>("bookside-chat")!;
const [reader, empty, article] = [byId("reader"), byId("empty"), byId("passage")];
const element = (block: Block) => build(block, wordsOf(chat), (n) => new Text(`[${n}]`));
let wanted: Source | undefined;

async function search(query: string, limit: number): Promise<Passage[]> {
  const response = await post(location.href, "search", { query, limit });
  return (await response.json()).results;
}

/** Wraps `sentence` in marks; it may run across code, links and emphasis. */
function highlight(root: Element, sentence: string) {
  const words = sentence.trim().split(/\s+/);
  const pattern = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("\\s*");
  const match = new RegExp(pattern).exec(root.textContent);
  if (!match) return;
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const nodes: Text[] = [];
  while (walker.nextNode()) nodes.push(walker.currentNode as Text);
  let start = match.index;
  let end = start + match[0].length;
  for (const node of nodes) {
    const { length } = node;
    if (start < length && end > 0) {
      const range = new Range();
      range.setStart(node, Math.max(start, 0));
      range.setEnd(node, Math.min(end, length));
      range.surroundContents(h("mark"));
    }
    start -= length;
    end -= length;
  }
}

async function view(source: Source) {
  // A suggestion names a section but does not carry its text.
  const passage: Passage | undefined = source.content
    ? source
    : (await search(`${source.title} ${source.url.split("#")[1] ?? ""}`, 50)).find(
        ({ url }) => url == source.url,
      );
  const { title, section_title, content, file_path = "", supporting_text } = passage!;
  const response = await fetch("page/blocks", { method: "POST", body: content });
  const blocks: Block[] = await response.json();
  const text = h("div", { class: "prose", "data-chapter": file_path }, ...blocks.map(element));
  if (supporting_text) highlight(text, supporting_text);
  const heading = section_title || title;
  return [
    heading != title && h("p", { class: "page" }, title),
    h("h2", {}, heading),
    text,
    h("p", { class: "address" }, source.url),
  ];
}

async function show(source: Source | undefined) {
  wanted = source;
  const failed = () => [h("p", {}, "This passage could not be loaded. Choose it to try again.")];
  const children = source ? await view(source).catch(failed) : [];
  if (wanted != source) return;
  fill(article, ...children);
  article.hidden = !source;
  empty.hidden = !!source;
  reader.scrollTop = 0;
}

/** Questions about three of the book's own sections, so that there is something to click. */
async function starters() {
  const topics = new Map<string, string>();
  const passages = await search("a definition of an important concept", 50);
  for (const { title, section_title = "", content = "" } of passages) {
    // A heading that its section opens with names a topic; "How it works" does not.
    const opening = content.slice(0, section_title.length + 20).toLowerCase();
    const isTopic = section_title.length > 5 && opening.includes(section_title.toLowerCase());
    if (isTopic && !topics.has(title)) topics.set(title, section_title.replaceAll("|", " "));
  }
  const questions = [...new Set(topics.values())].map((topic) => `Explain “${topic}”`);
  chat.dataset.questions = questions.slice(0, 3).join("|");
}

const sourceOf = (event: Event) => (event as CustomEvent<Source | null>).detail ?? undefined;
chat.addEventListener("bookside-answer", (event) => show(sourceOf(event)));
chat.addEventListener("bookside-follow", async (event) => {
  event.preventDefault();
  await show(sourceOf(event));
  reader.scrollIntoView({ block: "nearest" });
  reader.focus({ preventScroll: true });
});

const tag = `<script async src="${new URL("widget.js", location.href)}"></script>`;
fill(byId("tag"), element(["pre", {}, tag]));
starters().catch(() => {});
