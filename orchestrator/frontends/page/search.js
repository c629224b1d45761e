// Search over what is in force, read from the page itself. Each line is shown under the heading that it has there.
(() => {
  const search = document.querySelector(".search");
  const [field, results, count, list] = ["input", ".results", "output", "ul"].map((name) => search.querySelector(name));
  const WEIGHTS = { answer: 6, question: 3, other: 2, page: 4 };
  const MOST_SHOWN = 30;
  const fold = (text) => text.normalize("NFKC").toLowerCase();
  const escaped = (word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const make = (name, className, ...children) => {
    const element = Object.assign(document.createElement(name), className ? { className } : {});
    element.append(...children);
    return element;
  };

  function ownText(element) {
    const own = [...element.childNodes].filter((node) => !node.matches?.("ul, ol, p, .table, pre"));
    return own.map((node) => node.textContent).join("").replace(/\s+/g, " ").trim();
  }

  // A cell is read under its row's first cell and its column's heading, such as Rejected.
  function placeOf(cell) {
    const column = cell.closest("table").rows[0].cells[cell.cellIndex];
    return [cell.cellIndex ? cell.parentNode.cells[0].textContent : "", column.textContent];
  }

  // A heading, or a line in bold that serves as one, labels what follows. A bold line labels only its own list.
  function* linesIn(part, weight, name) {
    for (const prose of part.querySelectorAll(".prose")) {
      let heading = prose.previousElementSibling?.matches(":is(.says, .before) > h4") ? prose.previousElementSibling.textContent : "";
      let lead = "";
      for (const block of prose.children) {
        const isBold = block.matches("p") && block.childNodes.length === 1 && block.firstChild.nodeName === "STRONG";
        if (block.matches("h4")) [heading, lead] = [block.textContent, ""];
        else if (isBold && !/[.。]$/.test(block.textContent)) lead = block.textContent;
        else if (!block.matches("ul, ol, .table") && !block.previousElementSibling?.matches("p:has(> strong:only-child)")) lead = "";
        for (const element of [block, ...block.querySelectorAll("p, li, td, pre")]) {
          const text = element.matches("p, li, td, pre, h4") ? ownText(element) : "";
          const label = [name, lead || heading, ...(element.matches("td") ? placeOf(element) : [])].filter(Boolean).join(" · ");
          if (text) yield { element, text, folded: fold(text), label, weight: lead || heading ? Math.min(weight, 3) : weight };
        }
      }
    }
  }

  function* entries() {
    for (const panel of document.querySelectorAll(".panel")) {
      const box = document.getElementById(panel.id.replace("ticket-", "box-"));
      const lines = [...panel.querySelectorAll("[data-part]")].flatMap((part) => [
        ...linesIn(part, WEIGHTS[part.dataset.part], part.dataset.part === "answer" ? "" : part.firstChild.textContent),
      ]);
      yield { title: panel.querySelector("h2").textContent, gist: box.querySelector(".gist")?.textContent ?? "", lines, panel, box };
    }
    for (const part of document.querySelectorAll("[data-found]")) {
      yield { title: part.dataset.found, gist: "", lines: [...linesIn(part, WEIGHTS.page, "")], part };
    }
  }

  function score(entry, words) {
    const title = fold(entry.title);
    const each = words.map((word) => {
      const opens = new RegExp(`(^|[^\\p{L}\\p{N}])${escaped(word)}`, "u");
      const inTitle = title.startsWith(word) ? 60 : opens.test(title) ? 40 : title.includes(word) ? 15 : 0;
      const inLines = entry.lines.filter((line) => line.folded.includes(word));
      const best = Math.max(0, ...inLines.map((line) => line.weight + opens.test(line.folded)));
      return inTitle + Math.max(best, fold(entry.gist).includes(word) ? WEIGHTS.answer : 0);
    });
    return each.includes(0) ? 0 : each.reduce((a, b) => a + b) - title.length / 1000;
  }

  const marked = (text, words) =>
    text.split(new RegExp(`(${words.map(escaped).join("|")})`, "i")).map((part, n) => (n % 2 ? make("mark", "", part) : part));

  function show(entry, line, from) {
    results.hidden = true;
    for (const old of document.querySelectorAll(".hit")) old.classList.remove("hit");
    if (entry.panel) dispatchEvent(new CustomEvent("open-panel", { detail: { hash: `#${entry.panel.id}`, from } }));
    const target = line?.element ?? entry.part;
    for (let folded = target; (folded = folded?.parentElement.closest("details")); ) folded.open = true;
    line?.element.classList.add("hit");
    if (entry.panel) return target?.scrollIntoView({ block: "nearest" });
    target.tabIndex = -1;
    target.focus({ preventScroll: true });
    target.scrollIntoView({ block: "center" });
  }

  function result(entry, words) {
    const hits = (line) => words.filter((word) => line.folded.includes(word)).length;
    const best = entry.lines.filter(hits).sort((a, b) => hits(b) - hits(a) || b.weight - a.weight).slice(0, 2);
    const link = make("a", "", ...marked(entry.title, words));
    link.href = entry.panel ? `#${entry.panel.id}` : "#";
    link.addEventListener("click", (event) => {
      event.preventDefault();
      show(entry, best[0], field);
    });
    const tags = [...(entry.box?.querySelectorAll(".badge, .mark") ?? [])].flatMap((tag) => [" ", tag.cloneNode(true)]);
    const gist = entry.gist && (!best.length || best[0].label) ? [make("div", "", ...marked(entry.gist, words))] : [];
    const lines = best.map((line) => {
      const start = Math.max(0, line.folded.indexOf(words[0]) - 120);
      const text = (start ? "…" : "") + line.text.slice(start, start + 280) + (line.text.length > start + 280 ? "…" : "");
      return make("div", line.label && "note", ...(line.label ? [make("b", "", `${line.label}: `)] : []), ...marked(text, words));
    });
    return make("li", "", link, ...tags, ...gist, ...lines);
  }

  let index = null;
  function update() {
    const words = fold(field.value).split(/\s+/).filter(Boolean);
    index ??= [...entries()];
    const scored = words.length ? index.map((entry) => [score(entry, words), entry]).filter(([points]) => points) : [];
    const found = scored.sort((a, b) => b[0] - a[0]).map(([, entry]) => entry);
    for (const entry of index) entry.box?.classList.toggle("faded", words.length > 0 && !found.includes(entry));
    list.replaceChildren(...found.slice(0, MOST_SHOWN).map((entry) => result(entry, words)));
    count.textContent = words.length ? `${count.dataset.label} ${found.length}` : "";
    results.hidden = !words.length;
  }

  field.addEventListener("input", update);
  field.addEventListener("click", update);
  search.addEventListener("keydown", (event) => {
    const stops = [field, ...list.querySelectorAll("a")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (step || (event.key === "Enter" && event.target === field)) {
      event.preventDefault();
      if (results.hidden) update();
      if (step) stops[stops.indexOf(event.target) + step]?.focus();
      else list.querySelector("a")?.click();
    } else if (event.key === "Escape" && !results.hidden) {
      event.preventDefault();
      results.hidden = true;
      field.focus();
    }
  });
  for (const type of ["focusin", "pointerdown"]) addEventListener(type, (event) => (results.hidden ||= !search.contains(event.target)));
  addEventListener("parts-changed", () => (index = null));
  search.hidden = false;
})();
