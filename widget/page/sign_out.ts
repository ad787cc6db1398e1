/** Leaving a private book, and leaving nothing of it for the next person at this computer. */
import { save } from "../src/store";
import { saveToken } from "../src/token";

/** False if the gateway, which alone can remove the cookie, could not be reached. */
export async function signOut() {
  const query = new URLSearchParams({ cookie_path: new URL(".", location.href).pathname });
  const reply = await fetch(`api/access?${query}`, { method: "DELETE" }).catch(() => {});
  if (!reply?.ok) return false;
  const gateway = new URL("widget.js", location.href).href;
  saveToken(gateway, "");
  // After the chat's own listener, which saves an answer that is under way.
  addEventListener("pagehide", () => save(gateway, { turns: [], draft: "" }));
  location.reload();
  return true;
}
