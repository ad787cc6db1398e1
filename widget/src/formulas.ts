/** Typeset maths on a page: KaTeX's, MathJax's (3 and later, then 2), or plain MathML. */
const FORMULA = ".katex,mjx-container,[id^=MathJax-][id$=-Frame],math";

/** The outermost formulas that a range touches. */
export function formulasIn(range: Range) {
  const holder = range.commonAncestorContainer;
  const element = holder instanceof Element ? holder : holder.parentElement;
  let around = element?.closest(FORMULA);
  around = around?.parentElement!.closest(FORMULA) ?? around;
  return around
    ? [around]
    : [...(element?.querySelectorAll(FORMULA) ?? [])].filter(
        (each) => range.intersectsNode(each) && !each.parentElement!.closest(FORMULA),
      );
}
