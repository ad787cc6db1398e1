// The server renders the report. This fetches it with the token, which it keeps for the tab.
"use strict";
const KEY = "bookside-admin-token";
const problem = document.getElementById("problem");
let latest = 0;

async function get(address) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem(KEY)}` };
  const reply = await fetch(address, { headers });
  if (reply.ok) return reply;
  if (reply.status === 401) sessionStorage.removeItem(KEY);
  const body = await reply.json().catch(() => ({}));
  throw new Error(body.detail ?? `The gateway replied ${reply.status}.`);
}

async function attempt(action) {
  document.body.ariaBusy = "true";
  try {
    await action();
    problem.textContent = "";
  } catch (error) {
    problem.textContent = error.message;
  }
  document.body.ariaBusy = "false";
}

function show(search) {
  const mine = ++latest;
  attempt(async () => {
    const html = await (await get(location.pathname + search)).text();
    if (mine !== latest) return;
    const focused = document.activeElement.id;
    const page = document.createElement("template");
    page.innerHTML = html;
    document.querySelector("main").replaceWith(page.content.querySelector("main"));
    document.getElementById(focused)?.focus();
    history.replaceState(null, "", location.pathname + search);
  });
}

function download(format) {
  attempt(async () => {
    const query = new URLSearchParams(location.search);
    query.set("format", format);
    const link = document.createElement("a");
    link.href = URL.createObjectURL(await (await get(`api/admin/report?${query}`)).blob());
    link.download = `bookside-report.${format}`;
    link.click();
    URL.revokeObjectURL(link.href);
  });
}

function start() {
  // Not URLSearchParams, which would read a token's "+" as a space.
  const given = /^#token=(.+)/.exec(location.hash);
  if (given) {
    sessionStorage.setItem(KEY, decodeURIComponent(given[1]));
    history.replaceState(null, "", location.pathname + location.search);
  }
  if (sessionStorage.getItem(KEY)) show(location.search);
}

addEventListener("submit", (event) => {
  event.preventDefault();
  const fields = new FormData(event.target);
  if (fields.has("token")) sessionStorage.setItem(KEY, fields.get("token").trim());
  show(fields.has("token") ? location.search : `?${new URLSearchParams(fields)}`);
});
addEventListener("click", ({ target }) => {
  if (target.dataset.days) show(`?days=${target.dataset.days}`);
  if (target.dataset.format) download(target.dataset.format);
});
addEventListener("hashchange", start);
start();
