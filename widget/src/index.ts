/** The script that a site loads: defines `<bookside-chat>` and adds one if the page has none. */
import { start } from "./launcher/launcher";

const TAG = "bookside-chat";
const script = document.currentScript as HTMLScriptElement;

class BooksideChat extends HTMLElement {
  connectedCallback() {
    if (!this.shadowRoot) start(this, this.attachShadow({ mode: "open" }), script.src);
  }
}

function define() {
  if (customElements.get(TAG)) return;
  const host =
    document.querySelector<HTMLElement>(TAG) ??
    document.body.appendChild(document.createElement(TAG));
  Object.assign(host.dataset, { ...script.dataset, ...host.dataset });
  customElements.define(TAG, BooksideChat);
}

if (document.readyState == "loading") document.addEventListener("DOMContentLoaded", define);
else define();
