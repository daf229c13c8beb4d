// Light or dark: the reader's choice, or else the system's. Runs before the first paint.
(() => {
  const KEY = "loss-and-risk-mode";
  const root = document.documentElement;
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
  const system = () => (systemIsDark.matches ? "dark" : "light");

  // A browser may refuse storage. The choice then lasts as long as the page.
  function withStorage(use) {
    try {
      return use(localStorage);
    } catch {
      return null;
    }
  }

  function show(mode) {
    root.dataset.mode = mode;
    document.querySelector(".mode-button")?.setAttribute("aria-pressed", mode === "dark");
  }

  function toggle() {
    const mode = root.dataset.mode === "dark" ? "light" : "dark";
    withStorage((s) => (mode === system() ? s.removeItem(KEY) : s.setItem(KEY, mode)));
    show(mode);
  }

  const restore = () => show(withStorage((s) => s.getItem(KEY)) ?? system());
  restore();
  systemIsDark.addEventListener("change", restore);
  addEventListener("DOMContentLoaded", () => {
    restore();
    document.querySelector(".mode-button").addEventListener("click", toggle);
  });
})();
