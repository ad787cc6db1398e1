/** How a reader's message looks. Of Markdown, only code is set: the rest stays as it was typed. */
import type { Block } from "../blocks";

/** A fenced block, which may lack its closing fence; or a span in backticks. */
const CODE = /\n?(`{3,}|~{3,})[^\n`]*\n([^]*?)(?:\n?\1\n?|$)|(`+)([^`\n].*?)\3/g;

export function withCode(message: string) {
  const blocks: Block[] = [];
  let end = 0;
  for (const { 0: whole, 1: fence, 2: listing, 4: span, index } of message.matchAll(CODE)) {
    blocks.push(message.slice(end, index), fence ? ["pre", {}, listing!] : ["code", {}, span!]);
    end = index + whole.length;
  }
  return [...blocks, message.slice(end)];
}
