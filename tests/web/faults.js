// Gives what is wrong within a part of the page: axe's serious findings, and whatever scrolls sideways.
async (within) => {
  const part = within === "html" ? document : document.querySelector(within);
  const isWanted = ({ id, enabled, tags, impact }) =>
    enabled && !tags.includes("experimental") && ["serious", "critical"].includes(impact) && id !== "color-contrast";
  const rules = axe._audit.rules.filter(isWanted).map((rule) => rule.id);
  const { violations } = await axe.run(part, { runOnly: rules, resultTypes: ["violations"], selectors: false });

  // Contrast costs more than all other rules together, so a look that axe has passed is not measured again.
  const passed = (window.passedLooks ??= new Set());
  const lookOf = (element) => {
    const { color, fontSize, fontWeight } = getComputedStyle(element);
    // Large text is held to a lower ratio.
    const look = [color, parseFloat(fontSize) > 18 && [fontSize, fontWeight]];
    for (let each = element, isCovered = false; each; each = each.parentElement) {
      const { backgroundColor, opacity } = getComputedStyle(each);
      if (opacity !== "1") (look.push(opacity), (isCovered = false));
      if (!isCovered && backgroundColor !== "rgba(0, 0, 0, 0)") look.push(backgroundColor);
      isCovered ||= backgroundColor.startsWith("rgb(") && opacity === "1";
    }
    return look.join();
  };
  // Axe cannot judge a list's text, which lies over the picture of its arrow, and passes over what is disabled.
  const hasText = (element) =>
    (element.matches("input, textarea")
      ? element.value && !element.matches("[type=checkbox], [type=radio]")
      : [...element.childNodes].some((node) => /[\p{L}\d]/u.test(node.data ?? ""))) &&
    !element.closest("select, :disabled, [aria-disabled=true]") &&
    element.checkVisibility({ visibilityProperty: true });
  const unjudged = [...part.querySelectorAll("*")].filter((each) => hasText(each) && !passed.has(lookOf(each)));
  const samples = [...Map.groupBy(unjudged, lookOf).values()].flatMap((alike) => alike.slice(0, 3));
  if (samples.length) {
    const found = await axe.run(samples, { runOnly: ["color-contrast"], elementRef: true, selectors: false });
    for (const { element } of found.passes[0]?.nodes ?? []) passed.add(lookOf(element));
    violations.push(...found.violations);
  }

  const spilling = [...document.querySelectorAll("html, .page, .thread, .dock, dialog")].filter(
    (each) => each.scrollWidth > each.clientWidth + 1,
  );
  return [
    ...violations.map((each) => [each.id, each.nodes[0].html]),
    ...spilling.map((each) => ["too wide", each.className || each.tagName]),
  ];
};
