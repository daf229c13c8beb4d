// Contrast depends on how text looks, and the pages repeat the same looks many times.
// This removes each block whose looks are all `known` or repeated, and returns the new ones.
(known) => {
  // Axe cannot judge the colour of a picture.
  for (const formula of document.querySelectorAll("mjx-container")) formula.remove();
  const seen = new Set(known);
  const repeats = [];
  const hasNewLook = (element, setting) => {
    const { color, backgroundColor, fontSize, fontWeight, opacity, display } =
      getComputedStyle(element);
    const place = [setting, element.tagName, element.className];
    const look = [place, color, backgroundColor, fontSize, fontWeight, opacity].join();
    const hasText = [...element.childNodes].some((node) => node.data?.trim());
    const isNew = hasText && !seen.has(look) && seen.add(look);
    const children = [...element.children].filter((child) => hasNewLook(child, look));
    if (!isNew && !children.length && !display.startsWith("inline")) repeats.push(element);
    return isNew || children.length;
  };
  hasNewLook(document.querySelector("main"), "");
  for (const block of repeats) if (!block.matches("main, section")) block.remove();
  return [...seen].slice(known.length);
};
