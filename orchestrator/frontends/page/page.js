// Links and :target open the panels. This adds highlighting, Escape, the panel's side, and the handling of focus.
(() => {
  const openPanel = () => document.querySelector(".panel:target");
  const openBox = () => document.getElementById(openPanel()?.id.replace("ticket-", "box-"));
  let opener = null; // the link outside the panels that was last followed
  let direct = false; // whether it opened the present panel itself
  let lastOpen = null;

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

  function follow() {
    const panel = openPanel();
    const box = openBox();
    const listed = opener?.isConnected && !opener.matches(".box");
    const gone = document.querySelector(".gone");
    gone.hidden = Boolean(panel) || !/^#(ticket-.|t\d+$)/.test(location.hash);
    if (!gone.hidden) gone.scrollIntoView();
    lastOpen?.removeAttribute("aria-current");
    if (panel) {
      box.setAttribute("aria-current", "true");
      if (direct || !lastOpen) keepClear(panel, direct ? opener : box);
      if (!direct && !listed) box.scrollIntoView({ block: "nearest" });
      panel.scrollTop = 0;
      panel.focus({ preventScroll: true });
    } else if (lastOpen) {
      (listed ? opener : lastOpen).focus({ preventScroll: true });
    }
    direct = false;
    lastOpen = box;
    highlight(box);
  }

  // Not mouseover, which also fires when the page scrolls under a pointer at rest.
  for (const type of ["mousemove", "focusin"]) {
    addEventListener(type, (event) => highlight(event.target.closest?.(".box") ?? openBox()));
  }
  addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    if (!link || link.closest(".panel")) return;
    opener = link;
    direct = true;
    if (link.hash === location.hash) follow();
  });
  addEventListener("keydown", (event) => {
    if (event.key === "Escape" && openPanel()) location.hash = "closed";
  });
  addEventListener("hashchange", follow);
  addEventListener("pageshow", follow);
})();
