/**
 * What the first script gives the parts that it loads later. A browser can keep that script for an
 * hour after an upgrade and then load the new parts, so add to this, and rename nothing.
 */
import type * as dom from "./dom";
import type { Excerpt, State } from "./store";
import type { Translation, Words } from "./words";

/** As in build.js. */
export type PartName = "chat" | "access" | "feedback" | "practice" | "reveal" | "rich";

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
  /** Loads a part, and adds its styles. The caller gives its type, since every part imports this. */
  part<Module>(name: PartName): Promise<Module>;
  /** Takes the text that is selected on the page, if any. */
  takeSelection(): (Excerpt & { range?: Range }) | undefined;
  placeOf(element: Element): Excerpt;
}
