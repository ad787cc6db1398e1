/** A selection's text with each formula as TeX. As drawn, a formula is a jumble of its symbols. */
import { formulasIn } from "../formulas";

/** For MathML that comes without its source. A digit stands for that child. */
const LAYOUTS: Record<string, string> = {
  mfrac: "\\frac{0}{1}",
  mroot: "\\sqrt[1]{0}",
  msub: "0_{1}",
  msup: "0^{1}",
  msubsup: "0_{1}^{2}",
  munder: "0_{1}",
  mover: "\\overset{1}{0}",
  munderover: "0_{1}^{2}",
  semantics: "0",
};
const SEPARATORS: Record<string, string> = { mtable: " \\\\ ", mtr: " & " };

function fromMathml({ localName, children, textContent }: Element): string {
  const parts = [...children].map(fromMathml);
  // Less the invisible operators, such as "function application".
  const joined = children[0]
    ? parts.join(SEPARATORS[localName] ?? "")
    : textContent.trim().replace(/[\u2061-\u2064]/g, " ");
  if (localName == "msqrt") return `\\sqrt{${joined}}`;
  return LAYOUTS[localName]?.replace(/\d/g, (n) => parts[+n] ?? "") ?? joined;
}

function texOf(formula: Element): string {
  const math = formula.closest("math") ?? formula.querySelector("math");
  const [item] = (window as any).MathJax?.startup?.document?.getMathItemsWithin?.(formula) ?? [];
  // MathJax 2 keeps the source in a script, whose id the formula's starts with.
  const script = document.getElementById(formula.id.replace(/-Frame$/, ""));
  return (
    formula.querySelector("annotation[encoding*=tex i]")?.textContent ||
    (item?.inputJax.name == "TeX" && item.math) ||
    (script?.matches("[type^='math/tex']") && script.textContent) ||
    math?.getAttribute("alttext") ||
    (math ? fromMathml(math) : formula.textContent)
  );
}

/** Undefined if it has no formula. It uses the page's selection, and leaves that empty. */
export function withTex(range: Range) {
  const formulas = formulasIn(range);
  if (!formulas[0]) return;
  const selection = getSelection()!;
  // A selection's text, unlike a range's, has the line breaks and lacks what is hidden.
  const shown = (part: Range) => {
    selection.removeAllRanges();
    selection.addRange(part);
    return `${selection}`;
  };
  const rest = range.cloneRange();
  let text = "";
  for (const formula of formulas) {
    const before = rest.cloneRange();
    before.setEndBefore(formula);
    rest.setStartAfter(formula);
    text += `${shown(before)}$${texOf(formula).trim()}$`;
  }
  text += shown(rest);
  selection.removeAllRanges();
  return text.trim();
}
