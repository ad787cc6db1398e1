/** The conversation, kept for as long as the browser tab. */
import type { Reply } from "./api";
import type { Excerpt } from "./selection";
import type { Word } from "./words";

export interface Turn extends Partial<Reply> {
  question: string;
  excerpt?: Excerpt;
  /** Set from the start, so that a turn cut off by leaving the page reads as stopped. */
  problem?: Word;
  helpful?: boolean;
}

export interface State {
  turns: Turn[];
  draft: string;
  session?: string;
  open?: boolean;
  excerpt?: Excerpt;
  /** When the rate limit lifts, in milliseconds since the epoch. */
  until?: number;
}

/** The number is the format's version. */
const KEY = "bookside.1:";
const MAX_TURNS = 50;

export function load(gateway: string): State | undefined {
  try {
    return JSON.parse(sessionStorage[KEY + gateway]);
  } catch {
    // Nothing is stored, or storage is blocked.
  }
}

export function save(gateway: string, state: State) {
  try {
    const turns = state.turns.slice(-MAX_TURNS);
    sessionStorage[KEY + gateway] = JSON.stringify({ ...state, turns });
  } catch {
    // Blocked or full: the conversation lasts as long as the page.
  }
}

/** A version 4 UUID. `crypto.randomUUID` is missing on plain http. */
export const newSession = () =>
  "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx".replace(/[xy]/g, (place) => {
    const random = crypto.getRandomValues(new Uint8Array(1))[0]!;
    return (place == "x" ? random & 15 : (random & 3) | 8).toString(16);
  });
