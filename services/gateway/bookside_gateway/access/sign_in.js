"use strict";
const form = document.querySelector("form");
const problem = document.getElementById("problem");
const words = form.dataset;
const root = new URL(form.dataset.root, location);

// A reload would keep this page's scroll position, and going to the address that is already shown
// would load nothing if it has an anchor. So the address is changed first.
function loadAgain() {
  const wanted = location.href;
  history.replaceState(null, "", `${location.search || "?"}&`);
  location.replace(wanted);
}

async function signIn() {
  if (!navigator.cookieEnabled) return words.cookies;
  const body = JSON.stringify({ code: form.elements.code.value, cookie_path: root.pathname });
  const { ok, status, headers } = await fetch(new URL("api/access", root), { method: "POST", body });
  if (status === 429) return words.locked.replace("{n}", headers.get("Retry-After") ?? 60);
  if (status === 401 || status === 422) return words.refused;
  // A 404 says that the book has been made public since this page loaded.
  if (!ok && status !== 404) return words.unreachable;
  loadAgain();
  return "";
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  problem.textContent = "";
  problem.textContent = await signIn().catch(() => words.unreachable);
  form.elements.code.select();
});
