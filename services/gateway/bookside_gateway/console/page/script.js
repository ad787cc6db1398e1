// The server renders each view. This fetches it with the token, and sends what the author writes.
"use strict";
(() => {
  // Read once: a served page can leave history entries of this document that have another path.
  const PATH = location.pathname;
  const PREVIEW_MS = 600;
  const UNREACHABLE = "Bookside cannot be reached. Check that it is running, then try again.";
  const byId = (id) => document.getElementById(id);
  // The token outlasts a reload in the tab's history, since any later page of this origin could
  // read its storage. A served page can share a history entry too, so beside one nothing is kept.
  const remembers = !("sharesOrigin" in document.body.dataset);
  // Unsaved answers, so that leaving the editor and coming back, by any link, loses nothing.
  const drafts = new Map();
  let token = "";
  let shown = null;
  let latestView = 0;
  let latestPreview = 0;
  let previewTimer;
  let saving = false;

  const withToken = (state) => ({ ...state, token: remembers ? token : "" });

  // A header holds only Latin-1, and a token with anything else is wrong anyway.
  const bearer = () => `Bearer ${token.replace(/[^ -\xff]/g, "?")}`;

  // What follows `admin` in a link that signs in. `start` says why it may need `fresh`.
  function tokenPart(given = token, view = "") {
    const query = new URLSearchParams({ ...(view && { view }), ...(!remembers && { fresh: crypto.getRandomValues(new Uint32Array(2)).join("") }) });
    return `${query.size ? "?" : ""}${query}#token=${encodeURIComponent(given)}`;
  }

  function setToken(value) {
    token = value;
    history.replaceState(withToken(history.state), "");
  }

  function setDoor(open) {
    byId("door").hidden = !open;
    byId("console").hidden = open;
    byId("sign-in").reset();
    if (open) byId("sign-in").token.focus();
  }

  async function call(address, method = "GET", body = undefined) {
    const headers = { Authorization: bearer() };
    if (body) headers["Content-Type"] = "application/json";
    const reply = await fetch(address, { method, headers, body: JSON.stringify(body) }).catch(() => {
      throw new Error(UNREACHABLE);
    });
    if (reply.ok) return reply;
    const { detail } = await reply.json().catch(() => ({}));
    if (reply.status === 401) {
      const wasIn = shown !== null && byId("door").hidden;
      setToken("");
      setDoor(true);
      if (wasIn) throw new Error("The admin token has changed, as it does at a restart. Sign in again.");
    }
    throw Object.assign(new Error(detail ?? UNREACHABLE), { status: reply.status });
  }

  async function attempt(action) {
    document.body.ariaBusy = "true";
    try {
      await action();
      byId("problem").textContent = "";
    } catch (error) {
      byId("problem").textContent = error.message;
      // With no view yet, the tabs are the way on from an address that fails.
      if (token && shown === null) setDoor(false);
    }
    document.body.ariaBusy = "false";
  }

  function parse(html) {
    const template = document.createElement("template");
    template.innerHTML = html;
    const format = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
    for (const time of template.content.querySelectorAll("time")) {
      time.title = time.textContent;
      time.textContent = format.format(new Date(time.dateTime));
    }
    return template.content;
  }

  // `move` is "push" for a new place, "replace" for one that Back should skip, or "stay".
  async function load(search, move) {
    const mine = ++latestView;
    const address = PATH + search.replace(/[?&]$/, "");
    const page = parse(await (await call(address)).text());
    if (mine !== latestView) return;
    if (move === "push" && address !== location.pathname + location.search) {
      history.replaceState({ ...history.state, top: scrollY }, "");
      history.pushState(withToken({ inside: true }), "", address);
    } else if (move !== "stay") {
      history.replaceState(withToken({ inside: history.state?.inside }), "", address);
    }
    // An empty book opens at its files, and is to stay there once it has a report.
    const { home } = page.getElementById("console").dataset;
    if (home && !location.search) history.replaceState(history.state, "", `?view=${home}`);
    shown = location.search;
    const focused = document.activeElement.id;
    document.title = page.querySelector("title").textContent;
    byId("console").replaceWith(page.getElementById("console"));
    setDoor(false);
    const heading = document.querySelector("main h1");
    heading.tabIndex = -1;
    (byId(focused) ?? heading).focus({ preventScroll: true });
    scrollTo(0, history.state?.top ?? 0);
    if (byId("write")) openEditor(byId("write"));
    books.opened();
  }

  // Shows the view again where the author was.
  function refresh() {
    history.replaceState({ ...history.state, top: scrollY }, "");
    return load(shown, "stay");
  }

  const books = bookScreens({ call, attempt, load, refresh, parse, bearer, tokenPart });

  const show = (search, move = "push") => attempt(() => load(search, move));

  function download(address, name) {
    attempt(async () => {
      const reply = await call(address);
      const link = document.createElement("a");
      link.href = URL.createObjectURL(await reply.blob());
      link.download = /filename="(.+)"/.exec(reply.headers.get("Content-Disposition"))?.[1] ?? name;
      link.click();
      URL.revokeObjectURL(link.href);
    });
  }

  function written(form) {
    const fields = Object.fromEntries(new FormData(form));
    for (const name of ["other_wordings", "excluded_wordings"]) {
      fields[name] = fields[name].split("\n").filter((line) => line.trim());
    }
    return { ...fields, id: form.dataset.id, updated_at: form.dataset.updatedAt };
  }

  const draftKey = (form) => form?.dataset.id || form?.dataset.turn;

  function keepDraft(form) {
    drafts.set(draftKey(form), { fields: [...new FormData(form)], updatedAt: form.dataset.updatedAt });
  }

  function openEditor(form) {
    const draft = drafts.get(draftKey(form));
    for (const [name, value] of draft?.fields ?? []) form.elements[name].value = value;
    byId("restored").hidden = !draft;
    form.elements[form.elements.question.value ? "answer" : "question"].focus({ preventScroll: true });
    if (draft && draft.updatedAt !== form.dataset.updatedAt) {
      byId("conflict").hidden = false;
      byId("conflict").focus();
    }
    preview(form);
  }

  function edited(form) {
    keepDraft(form);
    clearTimeout(previewTimer);
    previewTimer = setTimeout(preview, PREVIEW_MS, form);
  }

  async function preview(form) {
    if (!form.isConnected || !form.elements.question.value.trim()) return;
    const mine = ++latestPreview;
    const place = byId("preview");
    const draft = written(form);
    // Half an address is not yet a fault; saving will name one that stays so.
    if (!/^\s*(\/|https?:\/\/.)/i.test(draft.url)) draft.url = "";
    place.ariaBusy = "true";
    let content;
    try {
      content = parse(await (await call("admin/preview", "POST", draft)).text());
    } catch (error) {
      content = Object.assign(document.createElement("p"), { className: "card empty" });
      content.textContent = error.message;
    }
    if (mine !== latestPreview) return;
    place.replaceChildren(content);
    place.ariaBusy = "false";
  }

  async function save(form) {
    if (saving) return;
    saving = true;
    await attempt(async () => {
      const { id } = form.dataset;
      const [route, method] = id ? [`api/admin/answers/${id}`, "PUT"] : ["api/admin/answers", "POST"];
      keepDraft(form);
      let saved;
      try {
        saved = await (await call(route, method, written(form))).json();
      } catch (error) {
        if (error.status !== 409) throw error;
        // The editor opens again, with what was saved meanwhile above the draft.
        return load(shown, "stay");
      }
      drafts.delete(draftKey(form));
      Object.assign(form.dataset, { id: saved.id, updatedAt: saved.updated_at });
      await load(`?view=answers&saved=${saved.id}`, "replace");
    });
    saving = false;
  }

  // Changes something, and shows the view again, or the one that the button names.
  function change(address, method, { body, then }) {
    attempt(async () => {
      await call(address, method, body && JSON.parse(body));
      await (then ? load(then, "replace") : refresh());
    });
  }

  async function saveItem(form, fields) {
    if (saving) return;
    saving = true;
    await attempt(async () => {
      const rows = [...fields.getAll("options").entries()].filter(([, text]) => text.trim());
      const key = rows.findIndex(([at]) => `${at}` === fields.get("key"));
      if (rows.length && key < 0) throw new Error("Mark the option that is right.");
      const item = { ...Object.fromEntries(fields), options: rows.map(([, text]) => text), key: key < 0 ? null : key };
      const { id } = form.dataset;
      const saved = await (await call(`api/admin/practice/items${id && `/${id}`}`, id ? "PUT" : "POST", item)).json();
      form.dataset.id = saved.id;
      await load(`?${new URLSearchParams({ view: "practice", page: saved.section.url.split("#")[0] })}`, "replace");
    });
    saving = false;
  }

  async function draftItems(form, whole) {
    if (saving) return;
    saving = true;
    await attempt(async () => {
      const { page } = form.dataset;
      const wanted = { chapter_context: page, whole_chapter: whole, count: whole ? 10 : 5 };
      const { items } = await (await call("api/admin/practice/drafts", "POST", wanted)).json();
      // A chapter's drafts belong to several pages.
      const view = { view: "practice", ...(whole ? {} : { page }), drafted: items.length };
      await load(`?${new URLSearchParams(view)}`, "push");
    });
    saving = false;
  }

  function signIn(value) {
    setToken(value);
    show(location.search, "stay");
  }

  addEventListener("submit", (event) => {
    event.preventDefault();
    const form = event.target;
    const fields = new URLSearchParams(new FormData(form, event.submitter));
    if (books.submit(form)) return;
    if (form.id === "sign-in") {
      // The whole link that `serve` printed will do as well.
      const given = fields.get("token").trim();
      signIn(tokenIn(given) ?? given);
    } else if (form.id === "write") {
      save(form);
    } else if (form.id === "item") {
      saveItem(form, fields);
    } else if (form.id === "draft") {
      draftItems(form, fields.has("whole_chapter"));
    } else if (form.dataset.route) {
      download(`${form.dataset.route}?${fields}`);
    } else if (fields.has("format")) {
      const name = `bookside-${fields.get("since")}-${fields.get("until")}.${fields.get("format")}`;
      download(`api/admin/report?${fields}`, name);
    } else {
      show(`?${new URLSearchParams([...new URLSearchParams(form.dataset.query), ...fields])}`);
    }
  });

  addEventListener("click", (event) => {
    const target = event.target.closest("a, button");
    if (!target) return;
    const { dataset } = target;
    const href = target.getAttribute("href");
    if (href?.startsWith("?") && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
      event.preventDefault();
      show(href);
    } else if (dataset.download) {
      download(dataset.download, dataset.name);
    } else if (dataset.delete && confirm("Delete this answer? Readers will get the book's again.")) {
      attempt(async () => {
        await call(dataset.delete, "DELETE");
        await load("?view=answers", "replace");
      });
    } else if (dataset.post) {
      change(dataset.post, "POST", dataset);
    } else if (dataset.patch) {
      change(dataset.patch, "PATCH", dataset);
    } else if (dataset.remove && confirm(dataset.confirm)) {
      change(dataset.remove, "DELETE", dataset);
    } else if (dataset.wording) {
      const { form } = target;
      const field = form.elements.other_wordings;
      field.value = `${field.value.trim()}\n${dataset.wording}`.trim();
      field.focus();
      target.remove();
      edited(form);
    } else if ("cancel" in dataset) {
      drafts.delete(draftKey(target.form));
      if (history.state?.inside) history.back();
      else show(dataset.cancel || "?view=answers", "replace");
    }
  });

  addEventListener("input", ({ target }) => target.form?.id === "write" && edited(target.form));
  addEventListener("beforeunload", (event) => drafts.has(draftKey(byId("write"))) && event.preventDefault());
  addEventListener("popstate", () => {
    if (location.pathname !== PATH) return location.reload();
    setToken(token);
    if (token && location.search !== shown) show(location.search, "stay");
  });

  function tokenIn(address) {
    // Not URLSearchParams, which would read a token's "+" as a space.
    const given = /#token=(.+)/.exec(address)?.[1];
    try {
      return given && decodeURIComponent(given);
    } catch {
      return given;
    }
  }

  function start() {
    const given = tokenIn(location.hash);
    // `fresh` makes the link one that no page can stand at, and so read its token as a fragment.
    if (given) history.replaceState(null, "", PATH + location.search.replace(/[?&]fresh=[^&]*$/, ""));
    const known = given ?? (token || (remembers && history.state?.token));
    if (known) return signIn(known);
    setToken("");
    // A proxy may have added the token, and then the view is already here.
    setDoor(byId("console").hidden);
  }

  history.scrollRestoration = "manual";
  addEventListener("hashchange", start);
  start();
})();
