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
    const own = [element.tagName, element.className, color, backgroundColor, opacity];
    const look = [setting, own, fontSize, fontWeight].join();
    // A clear element with no class does nothing to its children but what they show.
    const isClear = backgroundColor === "rgba(0, 0, 0, 0)" && opacity === "1";
    const behind = isClear && !element.className ? setting : look;
    const hasText = [...element.childNodes].some((node) => node.data?.trim());
    const isNew = hasText && !seen.has(look) && seen.add(look);
    const children = [...element.children].filter((child) => hasNewLook(child, behind));
    if (!isNew && !children.length && !display.startsWith("inline")) repeats.push(element);
    return isNew || children.length;
  };
  hasNewLook(document.querySelector("main"), "");
  for (const block of repeats) if (!block.matches("main, section")) block.remove();
  return [...seen].slice(known.length);
};
