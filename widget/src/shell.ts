/**
 * What the first script gives the parts that it loads later. A browser can keep that script for an
 * hour after an upgrade and then load the new parts, so add to this, and rename nothing.
 */
import type * as dom from "./dom";
import type { Excerpt } from "./launcher/selection";
import type { State } from "./store";
import type { Translation, Words } from "./words";

export interface Parts {
  chat: typeof import("./chat/chat");
  access: typeof import("./parts/access");
  feedback: typeof import("./parts/feedback");
  quiz: typeof import("./parts/quiz");
  reveal: typeof import("./parts/reveal");
  rich: typeof import("./parts/rich");
}

export interface Shell {
  host: HTMLElement;
  root: HTMLElement;
  launcher: HTMLElement;
  /** The script's own address; routes are relative to it. */
  gateway: string;
  state: State;
  translation: Translation;
  /** What a private book's access code was exchanged for. */
  token?: string;
  /** Shared, so that opening the chat does not download it twice. */
  dom: typeof dom;
  save(): void;
  words<Word extends string>(english: Record<Word, string>): Words<Word>;
  /** Loads a part, and adds its styles. */
  part<Name extends keyof Parts>(name: Name): Promise<Parts[Name]>;
  /** Takes the text that is selected on the page, if any. */
  takeSelection(): Excerpt | undefined;
  placeOf(element: Element): Excerpt;
}
