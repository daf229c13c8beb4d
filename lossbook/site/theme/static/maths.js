// MathJax, fetched only once there is a formula to set. Runs before the first paint.
document.documentElement.dataset.awaiting = "fonts";

const STATIC = new URL(".", document.currentScript.src);

// A script, unlike a fetch, also loads under file://.
const loadScript = (name) =>
  new Promise((onload, fail) => {
    const onerror = () => fail(new Error(`${name} did not load`));
    const src = new URL(name, STATIC);
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });

function mathJax() {
  window.MathJax ??= {
    options: { enableMenu: false }, // It would fetch its parts from another host.
    startup: { typeset: false },
    svg: { fontCache: "global" },
  };
  return (mathJax.ready ??= loadScript("mathjax.js").then(() => MathJax.startup.promise));
}

// Set each formula that is not yet set, among these elements or under them.
async function typeset(...elements) {
  const unset = () =>
    elements
      .flatMap((element) => [element, ...element.querySelectorAll(".math")])
      .filter((element) => element.isConnected && element.matches(".math:not(:has(svg))"));
  if (!unset().length) return;
  await mathJax();
  // Half of a page's formulas are repeats, which are quicker to copy than to set.
  const formulas = unset().map((formula) => [formula, formula.innerHTML]);
  const originals = new Map(formulas.map(([formula, source]) => [source, formula]));
  MathJax.typeset([...originals.values()]);
  for (const original of originals.values()) {
    for (const svg of original.querySelectorAll("mjx-container > svg")) {
      svg.style.setProperty("--natural-width", svg.getAttribute("width"));
    }
  }
  for (const [formula, source] of formulas) {
    const original = originals.get(source);
    if (formula !== original) formula.replaceChildren(...original.cloneNode(true).childNodes);
  }
}
