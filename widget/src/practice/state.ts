/** A set that is under way, and the key by which the gateway knows its learner. */
import type { Block } from "../blocks";
import type { Source } from "../reply";

/** What the gateway makes of an attempt (rendering/practice.py). */
export interface Marked {
  verdict: "right" | "wrong" | null;
  answer: Block[] | null;
  key: number | null;
  hint: Block[] | null;
  more_hints: boolean;
  feedback: Block[] | null;
  sources: Source[];
}

export interface Item {
  id: string;
  prompt: Block[];
  /** None for an open item. */
  options: Block[][];
  /** What "Ask about this" takes to the chat. */
  text: string;
  // The rest is what the reader has done with it.
  hints?: Marked[];
  working?: string;
  choice?: number;
  marked?: Marked;
  /** Set once it is over. */
  result?: "right" | "wrong" | "withdrawn";
}

export interface PracticeSet {
  practice_id: string;
  title: string;
  items: Item[];
  /** The index of the item in hand. */
  at?: number;
  score?: { asked: number; right: number; reread: Source[] };
}

/** A reader has no key until they practise. */
export const learnerKey = (gateway: string) => `bookside.learner:${gateway}`;

export function loadLearner(gateway: string): string | undefined {
  try {
    return localStorage[learnerKey(gateway)];
  } catch {
    // Storage is blocked.
  }
}
