// Objecting to a line: by selecting it, by clicking it, or with the arrow keys. The remarks are sent together.
(() => {
  const LINES = `main :is(.prose :is(p, li:not(:has(> p)), tr, pre, figure, h4), :is(.passage, .entry, .risks li > div) > :is(h3, h4, p),
    h3.part, .wait, .waits strong):not(.changes *)`;
  const [button, dialog] = [".object", "dialog"].map((name) => document.querySelector(name));
  const [field, section] = [dialog.querySelector("textarea"), desk.querySelector(".remarks")];
  const [start, send, items] = [".pick", ".send", ".remarks ol"].map((name) => desk.querySelector(name));
  const lines = () => [...(document.querySelector(".panel.open") ?? document).querySelectorAll(".line")].filter((line) => line.checkVisibility());
  const remarks = () => Object.entries(typing.all).filter(([name]) => name.startsWith("remark-"));
  const question = () => desk.querySelector(".card > h2") ?? desk.querySelector("#answer");
  let picked = null;
  let selection = "";
  let composing = null; // the remark in the dialog: its name, its line, and what Cancel puts back
  let listed = "";

  const textOf = (line) => (line.matches("tr, .wait") ? [...line.children].map((part) => part.textContent).join(" | ") : line.textContent)
    .replace(/\s+/g, " ").trim();

  function pick(line, words = "") {
    picked?.classList.remove("picked");
    [picked, selection] = [line, words];
    button.hidden = !line;
    if (!line) return;
    line.classList.add("picked");
    const { top, right } = line.getBoundingClientRect();
    button.style.top = `${scrollY + top - button.offsetHeight - 2}px`;
    button.style.left = `${Math.min(right, innerWidth - 20) - button.offsetWidth}px`;
  }

  function moveTo(line) {
    if (!line) return;
    line.tabIndex = -1;
    line.setAttribute("aria-describedby", "keys");
    line.focus({ preventScroll: true });
    line.scrollIntoView({ block: "nearest" });
    pick(line);
  }

  function compose(name, remark) {
    if (typing.ended) return;
    composing = { name, remark, before: typing.all[name] ?? null };
    dialog.querySelector("blockquote").textContent = remark.line;
    field.value = remark.words;
    dialog.showModal();
    field.focus();
  }

  // A line that belongs to no ticket, such as a slice's, goes with the name of the place where it stands.
  function begin() {
    const whole = textOf(picked);
    const line = !selection || selection === whole ? whole : whole.includes(selection) ? `${whole} → “${selection}”` : selection;
    const where = picked.closest("[data-ref]")?.dataset.ref ?? "";
    const place = where ? "" : (picked.closest("[data-found]")?.dataset.found ?? "");
    compose(`remark-${crypto.randomUUID()}`, { where, line: line.startsWith(place) ? line : `${place}: ${line}`, words: "" });
  }

  function cancel() {
    if (!typing.ended) typing.keep(composing.name, composing.before);
    dialog.close();
    list();
  }

  function list() {
    const now = JSON.stringify([remarks(), typing.ended]);
    if (now === listed) return;
    listed = now;
    section.hidden = !remarks().length;
    items.replaceChildren(...remarks().map(([name, remark]) => {
      const [item, line, words, edit, remove] = ["li", "blockquote", "p", "button", "button"].map((tag) => document.createElement(tag));
      [line.textContent, words.textContent] = [remark.line, remark.words];
      [edit.textContent, remove.textContent] = [items.dataset.edit, items.dataset.remove];
      edit.addEventListener("click", () => compose(name, remark));
      remove.addEventListener("click", () => (typing.keep(name, null), list(), start.focus()));
      item.append(line, words, edit, remove);
      return item;
    }));
    for (const one of [button, start, dialog.querySelector(".go"), ...section.querySelectorAll("button")]) one.disabled = typing.ended;
  }

  async function sendAll() {
    if (!remarks().length || !(await typing.send({ remarks: remarks().map(([name]) => name) }))) return;
    pick(null);
    desk.querySelector("#answer").focus();
  }

  function markLines() {
    for (const line of document.querySelectorAll(LINES)) line.classList.add("line");
    pick(picked?.isConnected ? picked : null, selection);
  }

  addEventListener("click", ({ target }) => {
    if (target.closest("a, summary, button, dialog") || typing.ended) return;
    const selected = getSelection();
    const words = selected.toString().replace(/\s+/g, " ").trim();
    const from = words ? selected.getRangeAt(0).startContainer : target;
    pick((from.closest ? from : from.parentElement).closest(".line"), words);
  });
  button.addEventListener("click", begin);
  addEventListener("keydown", (event) => {
    if (!picked || event.target !== picked || event.ctrlKey || event.metaKey) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step && !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    if (step) moveTo(lines()[lines().indexOf(picked) + step]);
    else if (event.key === "Enter") begin();
    else (pick(null), (document.querySelector(".panel.open") ?? question()).focus());
  }, true);
  addEventListener("keydown", (event) => {
    const isAnswering = event.target.closest(".reply, .card") && event.target.matches("textarea") && event.target.value;
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || isAnswering || dialog.open || event.target.matches("a")) return;
    event.preventDefault();
    sendAll();
  });
  start.addEventListener("click", () => {
    moveTo(picked?.isConnected ? picked : lines().find((line) => line.getBoundingClientRect().top > 50) ?? lines()[0]);
  });

  // It is kept as it is typed, so that after a reload it stands in the list.
  field.addEventListener("input", () => typing.keep(composing.name, field.value.trim() ? { ...composing.remark, words: field.value } : null));
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    field.form.requestSubmit();
  });
  dialog.addEventListener("submit", (event) => {
    event.preventDefault();
    if (!field.value.trim() || typing.ended) return;
    dialog.close();
    list();
    if (desk.scrollHeight > desk.clientHeight) desk.scrollTop = desk.scrollHeight;
  });
  dialog.addEventListener("cancel", cancel);
  dialog.querySelector(".cancel").addEventListener("click", cancel);
  send.addEventListener("click", sendAll);
  new IntersectionObserver((seen) => section.classList.toggle("in-sight", seen.at(-1).isIntersecting)).observe(section);
  addEventListener("resize", () => pick(picked, selection));
  addEventListener("parts-changed", markLines);
  addEventListener("typing-changed", list);
  markLines();
  list();
})();
