/** Lifts the button off the site's own controls, where scrolling cannot bring them out from under it. */
const CONTROLS = "a[href],button,input,select,label,summary,[role=button]";
const [STEP, HIGHEST] = [16, 240];

const isPinned = (element: Element | null): boolean =>
  !!element &&
  (/fixed|sticky/.test(getComputedStyle(element).position) || isPinned(element.parentElement));

export function keepClear(launcher: HTMLElement) {
  let lift = 0;
  let timer: number;

  function place() {
    const { left, width } = launcher.getBoundingClientRect();
    const { offsetTop } = launcher;
    const atEnd = scrollY + innerHeight > document.documentElement.scrollHeight - STEP;
    const covers = () =>
      [0, 0.5, 1].some((x) =>
        [-0.1, 0.3, 0.7, 1.1].some((y) =>
          document
            .elementsFromPoint(left + x * width, offsetTop - lift + y * width)
            .some((element) => element.matches(CONTROLS) && (atEnd || isPinned(element))),
        ),
      );
    for (lift = 0; lift <= HIGHEST && covers();) lift += STEP;
    launcher.style.translate = `0 ${lift > HIGHEST ? 0 : -lift}px`;
  }

  function soon() {
    clearTimeout(timer);
    timer = setTimeout(place, 150);
  }
  for (const type of ["scroll", "resize", "load", "click", "transitionend"])
    addEventListener(type, soon, true);
  soon();
}
