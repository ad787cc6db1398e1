/** Asking once for a private book's access code. Only the token that it buys is kept. */
import type { Shell } from "../shell";
import { saveToken } from "../token";
import { ACCESS, LAUNCHER } from "../words";
import { form } from "./form";

export { default as styles } from "./access.css";

let asking: Promise<void> | undefined;

/** Resolves when a call that was refused with `refused`, a token or none, is worth making again. */
export async function signIn(shell: Shell, refused?: string, signal?: AbortSignal) {
  // Another call has dealt with it meanwhile.
  if ((shell.token || "") != (refused || "")) return;
  // The code has changed. A cookie may still do.
  if (refused) return keep(shell, "");
  asking ??= askForCode(shell).finally(() => (asking = undefined));
  await Promise.race([asking, new Promise((stop) => signal?.addEventListener("abort", stop))]);
}

function keep(shell: Shell, token: string) {
  saveToken(shell.gateway, (shell.token = token));
}

function askForCode(shell: Shell) {
  const { fill, h } = shell.dom;
  const words = shell.words({ ...ACCESS, unreachable: LAUNCHER.unreachable });
  const composer = shell.root.querySelector(".composer")!;
  const body = composer.parentElement!;
  const complaint = h("small", { role: "alert" });
  const field = h("input", {
    "aria-label": words("code"),
    placeholder: words("code"),
    autocapitalize: "none",
    autocomplete: "off",
    spellcheck: "false",
    dir: "auto",
  });

  return new Promise<void>((resolve) => {
    async function submit() {
      fill(complaint);
      // On the gateway's own pages, the cookie saves the reader a second sign-in.
      const { origin, pathname } = new URL(".", shell.gateway);
      const cookie_path = origin == location.origin ? pathname : undefined;
      const response = await fetch(new URL("api/access", shell.gateway), {
        method: "POST",
        body: JSON.stringify({ code: field.value, cookie_path }),
        signal: AbortSignal.timeout(30_000),
      }).catch(() => {});
      const status = response?.status;
      if (status == 200) keep(shell, (await response!.json()).token);
      // With a 404 the book has been made public.
      else if (status != 404) {
        const word =
          status == 429 ? "locked" : status == 401 || status == 422 ? "refused" : "unreachable";
        fill(complaint, words(word, response?.headers.get("Retry-After") ?? 60));
        return field.select();
      }
      view.remove();
      body.classList.remove("locked");
      if (!shell.dom.byTouch()) composer.querySelector("textarea")!.focus();
      resolve();
    }

    const view = h(
      "div",
      { class: "form access" },
      h("p", {}, words("private")),
      form(shell, field, words("enter"), submit),
      complaint,
    );
    const hadFocus = shell.root.matches(":focus-within");
    composer.before(view);
    body.classList.add("locked");
    if (hadFocus) field.focus();
  });
}
