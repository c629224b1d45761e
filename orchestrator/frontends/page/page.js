// Opens and closes the tickets' panels, and lights the graph's lines. Without this script, :target opens them.
(() => {
  document.documentElement.classList.add("js");
  const openPanel = () => document.querySelector(".panel.open");
  const boxOf = (panel) => document.getElementById(panel?.id.replace("ticket-", "box-"));
  let opener = null; // the element outside the panels from which the last was opened

  function highlight(box) {
    const key = box?.id.slice("box-".length);
    for (const lit of document.querySelectorAll(".lit")) lit.classList.remove("lit");
    if (!box) return;
    for (const line of document.querySelectorAll(`[data-from="${key}"], [data-to="${key}"]`)) {
      line.classList.add("lit");
      line.parentNode.append(line); // SVG paints in document order, and lines share their gutters
    }
  }

  // The panel lies over the page, so that nothing moves. It takes the side that leaves its opener in sight.
  function keepClear(panel, element) {
    document.body.classList.remove("panel-left");
    const { left, right } = element.getBoundingClientRect();
    document.body.classList.toggle("panel-left", right > panel.offsetLeft && left > panel.offsetWidth);
  }

  // Shows the panel that the address names, if any. `quietly` leaves the focus where it is.
  function follow(quietly = false) {
    const was = openPanel();
    const named = document.getElementById(location.hash.slice(1));
    const panel = named?.matches(".panel") ? named : null;
    const gone = document.querySelector(".gone");
    gone.hidden = Boolean(panel) || !/^#(ticket-.|t\d+$)/.test(location.hash);
    if (!gone.hidden && !quietly) gone.scrollIntoView({ block: "center" });
    was?.classList.remove("open");
    document.querySelector(".box[aria-current]")?.removeAttribute("aria-current");
    panel?.classList.add("open");
    boxOf(panel)?.setAttribute("aria-current", "true");
    highlight(boxOf(panel));
    if (quietly) return;
    if (panel) {
      if (!was && opener?.isConnected) keepClear(panel, opener);
      panel.scrollTop = 0;
      markMore();
      panel.focus({ preventScroll: true });
    } else if (was) {
      (opener?.isConnected ? opener : boxOf(was)).focus({ preventScroll: true });
    }
  }

  // An open panel is one step of history, which closing it takes back. So Back closes a panel, and never reopens one.
  function open(hash, from) {
    if (!from?.closest(".panel")) opener = from;
    if (openPanel()) history.replaceState(history.state, "", hash);
    else history.pushState({ opened: true }, "", hash);
    follow();
  }

  function close() {
    if (history.state?.opened) {
      const place = [scrollX, scrollY];
      addEventListener("popstate", () => requestAnimationFrame(() => scrollTo(...place)), { once: true });
      history.back();
    } else {
      history.replaceState(null, "", location.href.split("#")[0]);
      follow();
    }
  }

  function keepFocusIn(panel, event) {
    const stops = [...panel.querySelectorAll("a[href], summary, button, [tabindex='0']")].filter((e) => e.checkVisibility());
    const at = stops.indexOf(document.activeElement);
    if (event.shiftKey ? at <= 0 : at === stops.length - 1 || !panel.contains(document.activeElement)) {
      event.preventDefault();
      stops.at(event.shiftKey ? -1 : 0).focus();
    }
  }

  // Marks each diagram and table that goes on beyond its right edge.
  function markMore() {
    const frames = [...document.querySelectorAll(".table, .prose figure > div")];
    const more = frames.map((frame) => frame.scrollLeft + frame.clientWidth < frame.scrollWidth - 1);
    frames.forEach((frame, at) => frame.classList.toggle("more", more[at]));
  }
  for (const type of ["pageshow", "resize", "toggle", "parts-changed"]) addEventListener(type, markMore, true);
  addEventListener("scroll", ({ target }) => target !== document && markMore(), true);

  // Not mouseover, which also fires when the page scrolls under a pointer at rest.
  for (const type of ["mousemove", "focusin"]) {
    addEventListener(type, (event) => highlight(event.target.closest?.(".box") ?? boxOf(openPanel())));
  }
  addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#ticket-'], a.close");
    if (!link || event.ctrlKey || event.metaKey || event.defaultPrevented) return;
    event.preventDefault();
    if (link.matches(".close")) close();
    else open(link.hash, link);
  });
  addEventListener("keydown", (event) => {
    const panel = openPanel();
    if (!panel || document.querySelector("dialog[open]") || event.defaultPrevented) return;
    if (event.key === "Escape") close();
    if (event.key === "Tab" && !event.target.closest(".desk, .search")) keepFocusIn(panel, event);
  });
  addEventListener("popstate", () => follow());
  addEventListener("pageshow", () => follow());
  addEventListener("open-panel", (event) => open(event.detail.hash, event.detail.from));
  addEventListener("parts-changed", () => follow(true));
})();
