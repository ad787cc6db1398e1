import type { Shell } from "../shell";

/** One field and its button. */
export function form({ dom }: Shell, field: HTMLInputElement, label: string, submit: () => void) {
  const element = dom.h("form", {}, field, dom.h("button", { class: "send" }, label));
  field.required = true;
  element.onsubmit = (event) => (event.preventDefault(), submit());
  return element;
}
