/**
 * Every word that the widget shows or announces, by the script that holds it. `data-text-KEY`
 * replaces one. The translations are the gateway's, under the same keys.
 */
export const LAUNCHER = {
  title: "Ask the book",
  selection: "Ask about this",
  unreachable: "The tutor can't be reached right now.",
};

export const CHAT = {
  welcome: "Ask a question, or select text on the page. Answers come from this book.",
  privacy: "The book's author can read your questions.",
  placeholder: "Ask a question…",
  explain: "Explain this",
  remove: "Remove selection",
  detach: "Remove pasted text",
  attached: "The pasted text will go with your question.",
  send: "Send",
  stop: "Stop",
  retry: "Try again",
  new: "New chat",
  practice: "Practice",
  widen: "Widen",
  close: "Close",
  helpful: "Helpful",
  unhelpful: "Not helpful",
  sources: "Sources",
  nearest: "Nearest sections",
  more: "Show more",
  less: "Show less",
  lacks: "Not in these passages: {n}",
  author: "The author's answer",
  similar: "The author's answer to “{n}”",
  unsupported: "Sentences with no mark are the tutor's own, not the book's.",
  uncited: "This answer is the tutor's own. It cites nothing from the book.",
  conflict: "Careful: the book says otherwise.",
  waiting: "Looking in the book…",
  thinking: "Thinking…",
  waking: "The tutor is waking up…",
  retrying: "The tutor is busy. Trying again in a moment…",
  stopped: "Stopped.",
  offline: "You are offline. Reconnect, then try again.",
  unavailable: "The tutor is waking up or busy. Try again in a moment.",
  limited: "Too many questions at once. You can ask again in {n} s.",
  ready: "You can ask again now.",
  long: "That is too long. A question can have {n} characters.",
  oversize:
    "That was not added: pasted text can have {n} characters in all. Paste only the part that matters.",
  failed: "Something went wrong. Your question is still here.",
};

export const RICH = {
  copy: "Copy code",
  copied: "Copied",
  output: "Output",
};

export const FEEDBACK = {
  why: "What went wrong?",
  wrong: "It is wrong",
  beside: "Not what I asked",
  unclear: "Hard to follow",
  other: "Or say it in a few words",
  thanks: "Thank you. The author will see this.",
};

export const PRACTICE = {
  here: "This page",
  chapter: "This chapter",
  book: "The whole book",
  review: "Review what I missed",
  topic: "Or name a topic",
  start: "Start",
  progress: "{n} of {total}",
  end: "End",
  hint: "Hint",
  reveal: "Show the answer",
  working: "Try it here, or on paper",
  correct: "Right!",
  incorrect: "Not quite.",
  key: "Right answer:",
  yours: "Your answer:",
  answer: "The answer",
  unsolved: "There is no solution to show. Check your answer against the book.",
  remarks: "The tutor's remarks, which may be mistaken",
  taught: "In the book",
  had: "Did you have it?",
  knew: "I had it",
  missed: "I missed it",
  onward: "Next question",
  finish: "See my score",
  score: "{n} of {total} right",
  reread: "Read again",
  redo: "Retry what I missed",
  another: "More practice",
  resume: "Back to practice",
  chat: "Back to the chat",
  none: "There are no practice questions on that.",
  nothing: "There is nothing to review now.",
  withdrawn: "This question has been changed or withdrawn.",
  hurried: "That was too quick. Try again in {n} s.",
  kept: "This browser keeps a random key, so that what you miss comes back. The author sees only the class's totals.",
  erase: "Erase my practice",
  erased: "Your practice is erased.",
};

/** The gateway's sign-in page has these too. */
export const ACCESS = {
  private: "This book is private. Enter the access code.",
  code: "Access code",
  enter: "Continue",
  refused: "That code is not right.",
  locked: "Too many wrong codes. Try again in {n} s.",
  cookies: "Allow cookies for this site, then try again.",
};

export const PAGE = {
  contents: "Contents",
  page: "Page",
  ask: "Ask",
  reading: "The book's text",
  site: "Open on the book's site",
  previous: "Previous",
  next: "Next",
  solution: "Solution",
  missing: "This page could not be loaded.",
  absent: "There is no page at this address.",
  picture: "Page {n} of the PDF",
  leave: "Sign out",
};

export type Word = keyof typeof LAUNCHER | keyof typeof CHAT;
export type Words<Key extends string = Word> = (word: Key, n?: number | string) => string;
/** Also has `lang` and `dir`. Empty for English. */
export type Translation = Record<string, string | undefined>;

/**
 * In the language that the site fixes, or else the browser's, or else the page's. With `only`, just
 * those words.
 */
export async function translationFor(
  host: HTMLElement,
  gateway: string,
  only: object = {},
): Promise<Translation> {
  const fixed = host.dataset.lang;
  const codes = fixed ? [fixed] : [navigator.language, document.documentElement.lang];
  const wanted = codes.filter((code) => !/^(en\b|$)/i.test(code));
  try {
    const address = new URL(
      `widget.js?words=${wanted}&only=${Object.keys(only)}&v=${BUILD}`,
      gateway,
    );
    if (wanted[0])
      return await (await fetch(address, { signal: AbortSignal.timeout(5000) })).json();
  } catch {
    // English will do.
  }
  return {};
}

export const wordsOf =
  <Key extends string>(
    host: Element,
    translation: Translation,
    english: Record<Key, string>,
  ): Words<Key> =>
  (word, n) =>
    (
      host.getAttribute(`data-text-${word}`) ||
      translation[word] ||
      english[word] ||
      LAUNCHER[word as "title"]
    ).replace("{n}", () => `${n}`);
