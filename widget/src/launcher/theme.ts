/** Following the site's theme. Each generator marks it differently, but all make the text light. */
export function followTheme(host: HTMLElement, root: HTMLElement) {
  function update() {
    const { color } = getComputedStyle(document.querySelector("main") ?? document.body);
    // Mixing makes the browser report any notation as `color(srgb r g b)`.
    root.style.color = `color-mix(in srgb,${color},${color})`;
    const [r = 0, g = 0, b = 0] =
      getComputedStyle(root)
        .color.match(/[\d.]+(e-\d+)?/g)
        ?.map(Number) ?? [];
    root.dataset.theme = host.dataset.theme ?? (r + g + b > 1.5 ? "dark" : "light");
  }
  const observer = new MutationObserver(update);
  for (const element of [document.documentElement, document.body, host])
    observer.observe(element, { attributes: true });
  matchMedia("(prefers-color-scheme:dark)").addEventListener("change", update);
  // A theme may also fade in, or arrive in a style sheet that loads late.
  document.addEventListener("transitionend", (event) => event.propertyName == "color" && update());
  document.addEventListener("load", update, true);
  queueMicrotask(update);
}
