// Objecting to a line: by selecting it, by clicking it, or with the arrow keys. The remarks are sent together.
(() => {
  const LINES = "main [data-ref] .prose :is(p, li, tr, pre, figure), main [data-found] .prose :is(p, li, tr, pre, figure)";
  const [button, jump, dialog] = [".object", ".jump", "dialog"].map((name) => document.querySelector(name));
  const [field, section] = [dialog.querySelector("textarea"), desk.querySelector(".remarks")];
  const lines = () => [...(document.querySelector(".panel.open") ?? document).querySelectorAll(LINES)]
    .filter((line) => line.checkVisibility() && !line.matches("li:has(> p)"));
  let picked = null;
  let selection = "";

  const textOf = (line) => (line.matches("tr") ? [...line.cells].map((cell) => cell.textContent).join(" | ") : line.textContent)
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
    line.focus({ preventScroll: true });
    line.scrollIntoView({ block: "nearest" });
    pick(line);
  }

  function compose() {
    dialog.querySelector("blockquote").textContent = typing.remark.line;
    field.value = typing.remark.words;
    dialog.showModal();
    field.focus();
  }

  function begin() {
    const whole = textOf(picked);
    const line = !selection || selection === whole ? whole : whole.includes(selection) ? `${whole} → “${selection}”` : selection;
    typing.remark = { where: picked.closest("[data-ref]")?.dataset.ref ?? "", line, words: typing.remark?.words ?? "" };
    compose();
  }

  function list() {
    section.hidden = jump.hidden = !typing.remarks.length;
    const items = section.querySelector("ol");
    items.replaceChildren(...typing.remarks.map((remark) => {
      const [item, line, words, remove] = ["li", "blockquote", "p", "button"].map((name) => document.createElement(name));
      [line.textContent, words.textContent, remove.textContent] = [remark.line, remark.words, items.dataset.remove];
      remove.addEventListener("click", () => {
        typing.remarks = typing.remarks.filter((other) => other !== remark);
        list();
        keep();
        desk.querySelector(".pick").focus();
      });
      item.append(line, words, remove);
      return item;
    }));
  }

  addEventListener("click", ({ target }) => {
    if (target.closest("a, summary, button, dialog")) return;
    const selected = getSelection();
    const words = selected.toString().replace(/\s+/g, " ").trim();
    const start = words ? selected.getRangeAt(0).startContainer : target;
    pick((start.closest ? start : start.parentElement).closest(LINES), words);
  });
  button.addEventListener("click", begin);
  addEventListener("keydown", (event) => {
    if (!picked || event.target !== picked) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step && !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    if (step) moveTo(lines()[lines().indexOf(picked) + step]);
    else if (event.key === "Enter") begin();
    else (pick(null), (document.querySelector(".panel.open") ?? desk.querySelector(".pick")).focus({ preventScroll: true }));
  }, true);
  desk.querySelector(".pick").addEventListener("click", () => {
    moveTo(picked?.isConnected ? picked : lines().find((line) => line.getBoundingClientRect().top > 50) ?? lines()[0]);
  });

  field.addEventListener("input", () => ((typing.remark.words = field.value), keep()));
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    field.form.requestSubmit();
  });
  dialog.addEventListener("submit", (event) => {
    event.preventDefault();
    if (!field.value.trim()) return;
    typing.remarks = [...typing.remarks, typing.remark];
    typing.remark = null;
    list();
    keep();
    dialog.close();
    if (desk.scrollHeight > desk.clientHeight) desk.scrollTop = desk.scrollHeight;
  });
  dialog.querySelector(".cancel").addEventListener("click", () => ((typing.remark = null), keep(), dialog.close()));
  section.querySelector(".send").addEventListener("click", async ({ target }) => {
    target.disabled = true;
    if (complain(await post({ remarks: typing.remarks }, { remarks: [] }))) (pick(null), desk.querySelector("#answer").focus());
    target.disabled = false;
    list();
  });
  addEventListener("parts-changed", () => pick(picked?.isConnected ? picked : null, selection));
  list();
  if (typing.remark?.words) compose();
})();
