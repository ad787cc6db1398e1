/** Calls to the gateway. */
import type { Block } from "../blocks";
import type * as Access from "../parts/access";
import type { Reply } from "../reply";
import type { Shell } from "../shell";
import { loadToken } from "../token";
import type { Word } from "../words";

/** Why there is no reply, and for how many seconds not to ask again. */
export interface Failure {
  problem: Word;
  wait?: number;
}

/** The gateway ends a search within this, and then is never silent for more than 15 s. */
const SILENCE_MS = 30_000;
const [RETRIES, LONGEST_RETRY_SECONDS] = [3, 30];

const inTime = <T>(promise: Promise<T>) =>
  Promise.race([promise, new Promise<T>((_, reject) => setTimeout(reject, SILENCE_MS))]);

/** The body goes as text/plain, so that an open book needs no preflight request. */
export async function call(
  shell: Shell,
  route: string,
  body?: object,
  signal?: AbortSignal,
  method = body ? "POST" : "GET",
): Promise<Response> {
  shell.token ??= loadToken(shell.gateway);
  const { token, gateway } = shell;
  const response = await inTime(
    fetch(new URL(`api/${route}`, gateway), {
      method,
      headers: token ? { Authorization: `Bearer ${token}` } : {},
      body: JSON.stringify(body),
      signal,
    }),
  );
  if (response.status != 401) return response;
  await (await shell.part<typeof Access>("access")).signIn(shell, token, signal);
  return call(shell, route, body, signal, method);
}

export async function ask(
  shell: Shell,
  query: Record<string, unknown>,
  signal: AbortSignal,
  onWait: (word: Word) => void,
  onDraft: (keep: number, blocks: Block[]) => void,
): Promise<Reply | Failure> {
  try {
    let response: Response;
    for (let retries = RETRIES; ;) {
      response = await call(shell, "query/stream?widget=2", query, signal);
      const { status } = response;
      const wait = Number(response.headers.get("Retry-After"));
      if (response.ok) break;
      if (status == 429) return { problem: "limited", wait: wait || 10 };
      // Sites use `data-module` for other things too, and the gateway refuses a module it lacks.
      if (status == 422 && query.module_filter) query.module_filter = undefined;
      else if (status == 503 && wait && wait <= LONGEST_RETRY_SECONDS && retries--) {
        onWait("retrying");
        await new Promise((resolve) => {
          // Spread out, or a class that was refused together would come back together.
          setTimeout(resolve, wait * 1000 * (1 + Math.random()));
          signal.onabort = resolve;
        });
      } else return { problem: status > 501 ? "unavailable" : "failed" };
    }

    // The reply opens when the search is done.
    onWait("thinking");
    const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (let read; !(read = await inTime(reader.read())).done;) {
      const lines = (rest + read.value).split("\n");
      rest = lines.pop()!;
      for (const line of lines) {
        const data = line.startsWith("data:") && JSON.parse(line.slice(5));
        // The `done` event, or a `delta`. An `error` is followed by the stream's end.
        if (data.query_id) return data;
        if (data.blocks) onDraft(data.keep, data.blocks);
      }
    }
    return { problem: "failed" };
  } catch {
    return { problem: signal.aborted ? "stopped" : navigator.onLine ? "unreachable" : "offline" };
  }
}
