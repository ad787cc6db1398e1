"use strict";
const form = document.querySelector("form");
const problem = document.getElementById("problem");
const root = new URL(form.dataset.root, location);

async function signIn() {
  if (!navigator.cookieEnabled) return "Allow cookies for this site, then try again.";
  const body = JSON.stringify({ code: form.elements.code.value, cookie_path: root.pathname });
  const reply = await fetch(new URL("api/access", root), { method: "POST", body });
  // A 404 says that the book has been made public since this page loaded.
  if (!reply.ok && reply.status !== 404) return (await reply.json()).detail;
  location.reload();
  return "";
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  problem.textContent = "";
  problem.textContent = await signIn().catch(() => "The server cannot be reached. Try again.");
  form.elements.code.select();
});
