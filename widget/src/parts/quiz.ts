/** A quiz: the open question takes its answer in place, and shows the score so far. */
import type { Actions } from "../chat/turn";
import { QUIZ } from "../words";

export { default as styles } from "./quiz.css";

export function enrich(log: Element, { shell, send }: Actions) {
  const { h, byTouch } = shell.dom;
  const words = shell.words(QUIZ);
  const card = log.querySelector<HTMLElement>(".turn:last-child .quiz:not(.open)");
  if (!card) return;
  card.classList.add("open");

  const verdicts: Element[] = [];
  for (const turn of log.querySelectorAll<HTMLElement>(".turn")) {
    if (turn.dataset.kind != "quiz") verdicts.length = 0;
    verdicts.push(...turn.querySelectorAll(".verdict"));
  }
  const right = verdicts.filter((verdict) => verdict.matches(".right")).length;
  const score = words("score", `${right}/${verdicts.length}`);

  const field = h("input", {
    "aria-label": words("attempt"),
    maxlength: "2000",
    autocomplete: "off",
    autocapitalize: "none",
    enterkeyhint: "send",
    dir: "auto",
  });
  const gap = card.querySelector(".gap");
  if (gap) gap.replaceWith(field);
  else field.placeholder = words("attempt");
  const check = () => (field.value.trim() ? send(field.value.trim()) : field.focus());
  field.onkeydown = (event) => {
    if (event.key == "Enter" && !event.isComposing && event.keyCode != 229) {
      // The focus moves to the box, which would take this key for a new line.
      event.preventDefault();
      check();
    }
  };
  card.append(
    h(
      "div",
      { class: "attempt" },
      !gap && field,
      shell.dom.button("send", check, words("check")),
      verdicts.length > 0 && h("small", {}, score),
    ),
  );
  // Only from the chat's own empty box, and not where it would raise a keyboard.
  const box = shell.root.querySelector("textarea")!;
  if (box.matches(":focus") && !box.value && !byTouch()) field.focus({ preventScroll: true });
}
