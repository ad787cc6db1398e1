/** Calls to the gateway. */
import type { Block } from "./blocks";
import type { Word } from "./words";

export interface Source {
  title: string;
  url: string;
  section_title?: string;
  supporting_text?: string;
  content?: string;
}

export interface Reply {
  blocks: Block[];
  sources: Source[];
  suggestions: Source[];
  query_id: string;
}

export interface Query {
  question: string;
  session_id: string;
  selected_text?: string;
  chapter_context?: string;
  module_filter?: string;
}

/** Why there is no reply, and for how many seconds not to ask again. */
export interface Failure {
  problem: Word;
  wait?: number;
}

/** The body goes as text/plain, which spares a preflight request. */
export const post = (gateway: string, route: string, body: object, signal?: AbortSignal) =>
  fetch(new URL(`api/${route}`, gateway), { method: "POST", body: JSON.stringify(body), signal });

export async function ask(
  gateway: string,
  query: Query,
  signal: AbortSignal,
  onDraft: (keep: number, blocks: Block[]) => void,
): Promise<Reply | Failure> {
  try {
    const response = await post(gateway, "query/stream?widget=1", query, signal);
    const { status } = response;
    // Sites use `data-module` for other things too, and the gateway refuses a module it lacks.
    if (status == 422 && query.module_filter)
      return ask(gateway, { ...query, module_filter: undefined }, signal, onDraft);
    if (status == 429)
      return { problem: "limited", wait: Number(response.headers.get("Retry-After")) || 10 };
    if (!response.ok) return { problem: status > 501 ? "unavailable" : "failed" };

    const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    let event = "";
    for (let read; !(read = await reader.read()).done;) {
      const lines = (rest + read.value).split("\n");
      rest = lines.pop()!;
      for (const line of lines) {
        if (line.startsWith("event:")) event = line.slice(6).trim();
        if (!line.startsWith("data:")) continue;
        const data = JSON.parse(line.slice(5));
        if (event == "delta") onDraft(data.keep, data.blocks);
        if (event == "done") return data;
      }
    }
    return { problem: "failed" };
  } catch {
    return { problem: signal.aborted ? "stopped" : navigator.onLine ? "unreachable" : "offline" };
  }
}
