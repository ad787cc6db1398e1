/** The script that a site loads: defines `<bookside-chat>` and adds one if the page has none. */
import { chat } from "./chat";

/** widget.css, minified by the build. */
declare const STYLES: string;

const TAG = "bookside-chat";
const script = document.currentScript as HTMLScriptElement;

class BooksideChat extends HTMLElement {
  connectedCallback() {
    if (this.shadowRoot) return;
    const shadow = this.attachShadow({ mode: "open" });
    // Unlike a <style> element, a constructed sheet needs no exception in a security policy.
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(STYLES);
    shadow.adoptedStyleSheets = [sheet];
    shadow.append(chat(this, script.src));
  }
}

function start() {
  if (customElements.get(TAG)) return;
  const host =
    document.querySelector<HTMLElement>(TAG) ??
    document.body.appendChild(document.createElement(TAG));
  Object.assign(host.dataset, { ...script.dataset, ...host.dataset });
  customElements.define(TAG, BooksideChat);
}

if (document.readyState == "loading") document.addEventListener("DOMContentLoaded", start);
else start();
