/** The conversation, kept for as long as the browser tab. */
import type { PracticeSet } from "./practice/state";
import type { Offer, Reply, Source } from "./reply";
import type { Word } from "./words";

/** Where in the book the reader is, and what they selected there. */
export interface Excerpt {
  text?: string;
  chapter: string;
  module?: string;
}

export interface Message {
  question: string;
  /** The button that was pressed, whose label is the question. */
  offer?: Offer;
  excerpt?: Excerpt;
  /** Pasted code, or a log. */
  attachment?: string;
}

export interface Turn extends Message, Partial<Reply> {
  /** Set from the start, so that a turn cut off by leaving the page reads as stopped. */
  problem?: Word;
  helpful?: boolean;
  /** After "Quiz me", until the set is opened. */
  practice?: PracticeSet;
}

export interface State {
  turns: Turn[];
  draft: string;
  session?: string;
  open?: boolean;
  wide?: boolean;
  excerpt?: Excerpt;
  attachment?: string;
  /** When the rate limit lifts, in milliseconds since the epoch. */
  until?: number;
  /** Where the reader has scrolled the conversation to since the last question. */
  scroll?: number;
  practice?: PracticeSet;
  /** Whether practice is shown in place of the conversation. */
  practising?: boolean;
  /** The source that the reader is on the way to. */
  target?: Source;
}

/** The number is the format's version. */
const KEY = "bookside.3:";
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
