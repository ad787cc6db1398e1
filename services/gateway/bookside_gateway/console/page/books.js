// The screens on which books are made, filled with files, and set up. script.js calls this once.
function bookScreens({ call, attempt, load, refresh, parse, bearer, tokenPart }) {
  const POLL_MS = 1000;
  // What a system or a tool leaves in a folder.
  const LITTER = /(^|\/)(\.|~\$|(__MACOSX|node_modules)\/|(Thumbs\.db|desktop\.ini)$)/i;
  const ROOT = new URL(".", location.href).href;
  const byId = (id) => document.getElementById(id);
  const make = (tag, properties, ...children) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  };
  // These outlast a view, so that files keep arriving while the teacher looks at another.
  const sending = make("p", { role: "status" });
  const bar = make("progress", { ariaLabel: "Uploading" });
  const refused = make("ul", { className: "bad" });
  const arrivals = make("section", { id: "arrivals", className: "card stack", ariaLabel: "Uploads", hidden: true });
  arrivals.append(sending, bar, refused);
  // How far an upload had come, for the page that follows if this one is reloaded or left.
  const UNSENT = `unsent ${ROOT}`;
  attemptStorage(() => {
    sending.textContent = sessionStorage.getItem(UNSENT) ?? "";
    sessionStorage.removeItem(UNSENT);
  });
  bar.hidden = true;
  arrivals.hidden = !sending.textContent;
  const queue = [];
  let unsent = 0;
  // The teachers' links made on this page, by their cards. The server cannot give one again.
  const links = new Map();
  let isSending = false;
  let isBusy = false;
  let pollTimer;

  // A browser may refuse a page any storage.
  function attemptStorage(action) {
    try {
      action();
    } catch {}
  }

  function put(path, file, onProgress) {
    return new Promise((resolve) => {
      const request = new XMLHttpRequest();
      request.open("PUT", `api/admin/files/${path.split("/").map(encodeURIComponent).join("/")}`);
      request.setRequestHeader("Authorization", bearer());
      request.responseType = "json";
      request.upload.onprogress = ({ loaded }) => onProgress(loaded);
      request.onloadend = () => resolve(request);
      request.send(file);
    });
  }

  // Why it was not stored, if it was not.
  async function send(path, file, onProgress) {
    const { status, response } = await put(path, file, onProgress);
    if (status === 204) return "";
    if (status === 429) {
      await new Promise((resolve) => setTimeout(resolve, 10 * POLL_MS));
      return send(path, file, onProgress);
    }
    if (status === 413 && !response) return "A proxy in front of Bookside refuses a file of this size.";
    return response?.detail ?? "The upload was cut off. Add the file again.";
  }

  async function upload(files) {
    const quota = +byId("drop").dataset.quota;
    queue.push(...files.filter(([path]) => !LITTER.test(path)));
    if (isSending) return;
    isSending = true;
    refused.replaceChildren();
    arrivals.hidden = bar.hidden = false;
    for (let at = 0, sent = 0; at < queue.length; sent += queue[at++][1].size) {
      const [path, file] = queue[at];
      unsent = queue.length - at;
      sending.textContent = `Uploading ${at + 1} of ${queue.length}: ${path}`;
      bar.max = queue.reduce((sum, [, each]) => sum + each.size, 1);
      const cause =
        file.size > quota
          ? `It is over the ${quota / 1e6} MB that a book's files may take.`
          : await send(path, file, (loaded) => (bar.value = sent + loaded));
      if (cause) refused.append(make("li", {}, make("b", {}, path), `: ${cause}`));
    }
    const failed = refused.children.length;
    sending.textContent = failed ? `${failed} of ${queue.length} could not be added.` : "There were no files to add.";
    arrivals.hidden = queue.length > 0 && !failed;
    bar.hidden = true;
    queue.length = 0;
    isSending = false;
    if (byId("drop")) attempt(refresh);
  }

  async function filesIn(entry) {
    if (LITTER.test(entry.name + (entry.isFile ? "" : "/"))) return [];
    if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))]];
    const [reader, found] = [entry.createReader(), []];
    // A folder is listed a hundred entries at a time.
    for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length; )
      for (const each of some) found.push(...(await filesIn(each)));
    return found;
  }

  async function poll(status) {
    const page = await call(location.pathname + location.search).then(async (reply) => parse(await reply.text()), () => null);
    if (!status.isConnected) return;
    const next = page?.getElementById("status");
    const isTyping = document.activeElement.matches("input");
    if (page && !next?.hasAttribute("data-working") && !isSending && !isTyping) return attempt(refresh);
    const [state, progress] = ["state", "progress"].map((id) => page?.getElementById(id));
    if (state && state.textContent !== byId("state").textContent) byId("state").replaceChildren(...state.childNodes);
    if (progress) byId("progress").replaceWith(progress);
    pollTimer = setTimeout(poll, POLL_MS, status);
  }

  // One at a time, so that a double click makes one book.
  async function once(action) {
    if (isBusy) return;
    isBusy = true;
    await attempt(action);
    isBusy = false;
  }

  function showSecret(card, value) {
    card.querySelector(".secret").hidden = false;
    return Object.assign(card.querySelector("textarea"), { value });
  }

  function showLink(card, token) {
    links.set(card.id, `${ROOT}${card.dataset.path}admin${tokenPart(token)}`);
    showSecret(card, links.get(card.id)).focus();
  }

  const asName = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/[^a-z0-9-]+/g, "-").replace(/^-+/, "");

  async function saveSettings(form) {
    // Only what was changed, so that an inherited code stays inherited.
    const change = {};
    for (const field of form.elements) {
      const isChanged = field.type === "radio" ? field.checked && !field.defaultChecked : field.value !== field.defaultValue;
      if (field.name && isChanged) change[field.name] = field.value.trim();
    }
    if (change.access_code === "" && !confirm("With no access code, anyone can read this book, and it is listed on this Bookside's front page. Go on?")) return;
    if (change.teaching === "") change.teaching = null;
    if ("allowed_sites" in change) change.allowed_sites = change.allowed_sites.split(/[\s,]+/).filter(Boolean);
    await call("api/admin/book", "PATCH", change);
    await refresh();
    byId("saved").textContent = "Saved.";
  }

  const forms = {
    settings: saveSettings,
    async release(form) {
      await call(form.dataset.address, "PATCH", { release_at: new Date(form.elements.release_at.value).toISOString() });
      await refresh();
    },
    async "new-book"(form) {
      const made = await (await call("api/admin/books", "POST", Object.fromEntries(new FormData(form)))).json();
      await load("?view=books", "replace");
      showLink(byId(`book-${made.name}`), made.author_token);
    },
  };

  addEventListener("click", ({ target }) => {
    const button = target.closest("button");
    const data = button?.dataset ?? {};
    if (data.choose) {
      byId(data.choose).click();
    } else if (data.copy) {
      // Unlike navigator.clipboard, this works over plain HTTP.
      byId(data.copy).select();
      if (document.execCommand("copy")) button.firstChild.data = "Copied";
    } else if (data.console) {
      location.href = data.console + tokenPart(undefined, data.view);
    } else if (data.newLink && confirm("Make a new link? The teacher's present link stops working.")) {
      once(async () => showLink(button.closest("article"), (await (await call(data.newLink, "POST")).json()).author_token));
    } else if (data.newToken && confirm("Make a new ingest token? The present one stops working.")) {
      once(async () => showSecret(button.closest("section"), (await (await call(data.newToken, "POST")).json()).ingest_token).focus());
    } else if (data.deleteBook) {
      const typed = prompt(`This deletes the book's files, conversations, answers and practice for good. To go on, type its name: ${data.name}`);
      if (typed === null) return;
      once(async () => {
        if (typed.trim() !== data.name) throw new Error("That is not the book's name, so nothing was deleted.");
        await call(data.deleteBook, "DELETE");
        await refresh();
      });
    }
  });

  addEventListener("change", ({ target }) => {
    if (target.type !== "file") return;
    upload([...target.files].map((file) => [file.webkitRelativePath || file.name, file]));
    target.value = "";
  });

  addEventListener("input", ({ target, isComposing }) => {
    if (target.form?.id === "settings") byId("saved").textContent = "";
    if (target.form?.id !== "new-book") return;
    const { name, title } = target.form.elements;
    if (target === name && !isComposing) {
      const caret = asName(name.value.slice(0, name.selectionStart)).length;
      name.value = asName(name.value);
      name.setSelectionRange(caret, caret);
    }
    if (target === name) name.dataset.typed = name.value;
    else if (!name.dataset.typed) name.value = asName(title.value).split("-").filter(Boolean).join("-").slice(0, name.maxLength);
  });

  // Anywhere on the page, since a file that missed the box would open in place of the console.
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      if (!(byId("drop") && event.dataTransfer.types.includes("Files"))) return;
      event.preventDefault();
      byId("drop").classList.toggle("over", type === "dragover");
      if (type !== "drop") return;
      const items = [...event.dataTransfer.items].filter(({ kind }) => kind === "file");
      const dropped = items.map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
      const listings = dropped.map(([entry, file]) => (entry ? filesIn(entry) : [[file.name, file]]));
      attempt(async () => void upload((await Promise.all(listings)).flat()));
    });
  }
  addEventListener("beforeunload", (event) => isSending && event.preventDefault());
  addEventListener("pagehide", () => {
    const note = `The upload was cut off, with ${unsent} of ${queue.length} to go. Add the same files again.`;
    if (isSending) attemptStorage(() => sessionStorage.setItem(UNSENT, note));
  });

  return {
    // Whether the form is one of these screens'.
    submit: (form) => form.id in forms && once(() => forms[form.id](form)),
    opened() {
      byId("arrivals")?.replaceWith(arrivals);
      for (const field of document.querySelectorAll("[data-text]")) field.value = field.dataset.text.replace("{root}", ROOT);
      for (const [id, link] of links) if (byId(id)) showSecret(byId(id), link);
      const date = byId("release_at");
      if (date?.dataset.at) {
        const at = new Date(date.dataset.at);
        date.value = new Date(at - at.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
      }
      clearTimeout(pollTimer);
      if (byId("status")?.hasAttribute("data-working")) pollTimer = setTimeout(poll, POLL_MS, byId("status"));
    },
  };
}
