// Sphinx fetches each page found, to quote from it. A browser forbids that under file://.
DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = location.protocol !== "file:";

// Quote the prose, without code or raw TeX.
Search.htmlToText = (html, anchor) => {
  const page = new DOMParser().parseFromString(html, "text/html");
  for (const part of page.querySelectorAll(".headerlink, .downloads, .cell_input, summary")) {
    part.remove();
  }
  for (const formula of page.querySelectorAll(".math")) {
    formula.textContent = formula.textContent.match(/^\\\(([^\\_^{]+)\\\)$/)?.[1] ?? "…";
  }
  return (page.getElementById(anchor.slice(1)) ?? page.querySelector(".body")).textContent;
};
