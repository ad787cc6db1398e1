/** A vote on an answer; and after a thumbs-down, why, in one tap or a few words. */
import { call } from "../chat/api";
import type { Shell } from "../shell";
import type { Turn } from "../store";
import { FEEDBACK, type Words } from "../words";
import { form } from "./form";

export { default as styles } from "./feedback.css";

/** The vote counts at once, whether or not a reason follows. */
export async function rate(
  shell: Shell,
  words: Words,
  turn: Turn,
  helpful: boolean,
  thumbs: HTMLElement,
) {
  const { button, fill, h } = shell.dom;
  const own = shell.words(FEEDBACK);

  async function vote(comment?: string) {
    const body = { query_id: turn.query_id, helpful, comment };
    const response = await call(shell, "feedback", body).catch(() => {});
    if (response?.ok) turn.helpful = helpful;
    fill(shell.root.querySelector(".hint")!, !response?.ok && words("unreachable"));
    shell.save();
    return response?.ok;
  }

  // The same vote again would replace the reason that was given with it.
  if (turn.helpful != helpful && !(await vote())) return;
  thumbs.querySelector(".why")?.remove();
  if (helpful) return;

  async function tell(comment: string) {
    if (!(await vote(comment))) return;
    const thanks = h("small", { class: "why", tabindex: "-1" }, own("thanks"));
    view.replaceWith(thanks);
    thanks.focus();
  }

  const reasons = (["wrong", "beside", "unclear"] as const).map((reason) =>
    button("pill", () => tell(own(reason)), own(reason)),
  );
  const other = own("other");
  const field = h("input", {
    placeholder: other,
    "aria-label": other,
    maxlength: "2000",
    dir: "auto",
  });
  const view = h(
    "div",
    { class: "form why", role: "group", "aria-label": own("why") },
    h("p", {}, own("why")),
    h("div", { class: "next" }, ...reasons),
    form(shell, field, words("send"), () => tell(field.value)),
  );
  thumbs.append(view);
  view.scrollIntoView({ block: "nearest" });
}
