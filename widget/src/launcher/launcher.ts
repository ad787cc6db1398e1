/** What every page view has: the button, the shortcut, and the offer to ask about a selection. */
import type * as Chat from "../chat/chat";
import { addStyles, button, byTouch, fill, h, icon, iconButton } from "../dom";
import { CHAT } from "../icons";
import type * as Reveal from "../parts/reveal";
import type { Shell } from "../shell";
import { load, save } from "../store";
import { LAUNCHER, translationFor, wordsOf } from "../words";
import { keepClear } from "./clearance";
import styles from "./launcher.css";
import { offerSelections, placeOf } from "./selection";
import { followTheme } from "./theme";

/** How long to wait for a part before saying that the tutor cannot be reached. */
const PART_MS = 30_000;

export async function start(host: HTMLElement, shadow: ShadowRoot, gateway: string) {
  const { title, color, inline } = host.dataset;
  const floating = inline == undefined;
  const translation = await translationFor(host, gateway, LAUNCHER);
  const words = wordsOf(host, translation, LAUNCHER);
  const state = load(gateway) ?? { turns: [], draft: "" };
  const parts: Record<string, Promise<any> | undefined> = {};
  let failures = 0;
  let chat: ReturnType<typeof Chat.chat> | undefined;

  const launcher = iconButton("launcher", title || words("title"), CHAT, open);
  const trouble = h("div", { class: "trouble", role: "alert" });
  const [offer, takeSelection] = offerSelections(host, words("selection"), open);
  const root = h(
    "div",
    { class: "root", lang: translation.lang ?? "en" },
    floating && launcher,
    trouble,
    offer,
  );
  const shell: Shell = {
    host,
    root,
    launcher,
    gateway,
    state,
    translation,
    takeSelection,
    placeOf,
    dom: { addStyles, button, byTouch, fill, h, icon, iconButton },
    save: () => save(gateway, state),
    words: (english) => wordsOf(host, translation, english),
    part: (name) =>
      (parts[name] ??= new Promise<{ styles?: string }>((resolve, reject) => {
        // A browser remembers that an address failed, so each attempt has its own.
        const address = `widget.js?part=${name}&v=${BUILD}${failures || ""}`;
        import(`${new URL(address, gateway)}`).then(resolve, reject);
        setTimeout(reject, PART_MS);
      }).then(
        (part) => (addStyles(shadow, part.styles), part),
        (error) => {
          failures++;
          parts[name] = undefined;
          throw error;
        },
      )),
  };

  async function loadChat() {
    fill(trouble);
    launcher.classList.add("busy");
    const rest = !chat && translation.lang && translationFor(host, gateway);
    const part = await shell
      .part<typeof Chat>("chat")
      .catch(() => fill(trouble, words("unreachable")));
    Object.assign(translation, await rest);
    launcher.classList.remove("busy");
    return (chat ??= part?.chat(shell));
  }

  async function open() {
    (await loadChat())?.toggle(true);
  }

  async function restore() {
    if (state.open || !floating || chat) (await loadChat())?.layout();
    if (state.target) (await shell.part<typeof Reveal>("reveal").catch(() => {}))?.arrive(shell);
  }

  launcher.title += " (Alt+A)";
  launcher.setAttribute("aria-keyshortcuts", "Alt+A");
  // Pressing it must not clear a selection.
  launcher.onmousedown = (event) => event.preventDefault();
  addEventListener("keydown", (event) => {
    const { code, key, altKey, ctrlKey, metaKey, shiftKey } = event;
    // In a field, a Mac types a letter with these keys.
    if ((event.target as Element).matches?.(":read-write")) return;
    const isA = /^[a-z]$/.test(key) ? key == "a" : code == "KeyA";
    if (isA && altKey && !(ctrlKey || metaKey || shiftKey)) (event.preventDefault(), open());
    // Following a source leaves the focus on the page.
    if (key == "Escape" && state.open) chat?.toggle(false);
  });
  // The back button can revive this page as it was before the turns asked on the next one.
  addEventListener("pageshow", (event) => {
    const stored = event.persisted && load(gateway);
    if (!stored) return;
    for (const key in state) delete state[key as "open"];
    Object.assign(state, stored);
    restore();
  });

  if (color && CSS.supports("color", color)) root.style.setProperty("--accent", color);
  addStyles(shadow, styles);
  shadow.append(root);
  followTheme(host, root);
  keepClear(launcher);
  restore();
}
