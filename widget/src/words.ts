/** Every word that the widget shows or announces. `data-text-KEY` replaces one. */
const ENGLISH = {
  welcome: "Ask a question, or select text on the page. Answers come from this book.",
  placeholder: "Ask a question…",
  selection: "Ask about this",
  explain: "Explain this",
  remove: "Remove selection",
  send: "Send",
  stop: "Stop",
  retry: "Try again",
  new: "New chat",
  close: "Close",
  copy: "Copy code",
  copied: "Copied",
  helpful: "Helpful",
  unhelpful: "Not helpful",
  sources: "Sources",
  nearest: "Nearest sections",
  waiting: "Looking in the book…",
  waking: "The tutor is waking up. This can take a minute…",
  stopped: "Stopped.",
  offline: "You are offline. Reconnect, then try again.",
  unreachable: "The tutor can't be reached right now.",
  unavailable: "The tutor is waking up or busy. Try again in a moment.",
  limited: "Too many questions at once. You can ask again in {n} s.",
  ready: "You can ask again now.",
  long: "That is too long. A question can have {n} characters.",
  failed: "Something went wrong. Your question is still here.",
};

export type Word = keyof typeof ENGLISH;
export type Words = (word: Word, n?: number) => string;

export const wordsOf =
  (host: Element): Words =>
  (word, n) =>
    (host.getAttribute(`data-text-${word}`) || ENGLISH[word]).replace("{n}", `${n}`);
