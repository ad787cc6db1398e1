/** Finding a quotation in a page. Only letters and digits count, since markup changes the rest. */

const LETTER = /[\p{L}\p{N}]/gu;
/** Text that the page holds and does not show as such. */
const UNREAD = "script,style,annotation,nav,.katex-mathml,mjx-assistive-mml,.linenos";
/** Fewer letters than this, from a quotation that is not there whole, could be chance. */
const SHORTEST_PART = 12;

const lettersOf = (text: string) =>
  (text.match(LETTER) ?? []).map((letter) => letter.toLowerCase()[0]).join("");

/** The longest start, or end, of `wanted` that `has` accepts. */
function longest(wanted: string, end: boolean, has: (part: string) => boolean) {
  const part = (size: number) => (end ? wanted.slice(wanted.length - size) : wanted.slice(0, size));
  let size = 0;
  for (let step = 1 << 12; step; step >>= 1)
    if (size + step <= wanted.length && has(part(size + step))) size += step;
  return part(size);
}

/** The first place from `start` on that has `quotation`, even where it is hidden. */
export function find(quotation: string, within: Element, start?: Element | null) {
  const walker = document.createTreeWalker(within, NodeFilter.SHOW_TEXT);
  const places: [Text, number][] = [];
  let text = "";
  if (start && within.contains(start)) walker.currentNode = start;
  for (let node; (node = walker.nextNode() as Text | null);)
    if (!node.parentElement!.closest(UNREAD))
      for (const { 0: letter, index } of node.data.matchAll(LETTER)) {
        text += letter.toLowerCase()[0];
        places.push([node, index]);
      }

  // Typeset maths, or a footnote's number, can interrupt it: then its two ends are looked for.
  const wanted = lettersOf(quotation);
  const head = longest(wanted, false, (part) => text.includes(part));
  const enough = (part: string) => part == wanted || part.length >= SHORTEST_PART;
  let from = text.indexOf(head);
  let to = from + head.length;
  if (head != wanted) {
    const rest = enough(head) ? text.slice(to, to + 2 * wanted.length) : text;
    const tail = longest(wanted.slice(head.length), true, (part) => rest.includes(part));
    if (!enough(head)) {
      if (!enough(tail)) return;
      to = (from = text.indexOf(tail)) + tail.length;
    } else if (tail.length > 3) to += rest.indexOf(tail) + tail.length;
  }
  if (from == to) return;

  const [first, offset] = places[from]!;
  const [last, end] = places[to - 1]!;
  const range = new Range();
  range.setStart(first, offset - /[^\s\p{L}\p{N}]*$/u.exec(first.data.slice(0, offset))![0].length);
  range.setEnd(last, end + /^.[^\s\p{L}\p{N}]*/u.exec(last.data.slice(end))![0].length);
  return range;
}

/** A page styles it as `::highlight(bookside)`. Nothing in the page itself is changed. */
export function highlight(range: Range) {
  if (CSS.highlights) return CSS.highlights.set("bookside", new Highlight(range));
  getSelection()!.removeAllRanges();
  getSelection()!.addRange(range);
}
