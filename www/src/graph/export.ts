// A drawing as a file that needs no style sheet.

/** Each with the value that goes without saying. */
const PROPERTIES = {
  fill: "",
  stroke: "none",
  "stroke-width": "1px",
  "stroke-dasharray": "none",
  opacity: "1",
};
const TEXT_PROPERTIES = {
  "font-family": "",
  "font-size": "",
  "font-weight": "",
  "text-anchor": "start",
};

export function standalone(drawing: SVGSVGElement, width: number, height: number): string {
  for (const animation of drawing.getAnimations({ subtree: true })) animation.finish();
  const copy = drawing.cloneNode(true) as SVGSVGElement;
  const copies = copy.querySelectorAll("*");
  const asHex = colourConverter();
  drawing.querySelectorAll("*").forEach((original, index) => {
    const element = copies.item(index);
    const style = getComputedStyle(original);
    const isText = original instanceof SVGTextContentElement;
    for (const [name, usual] of Object.entries({ ...PROPERTIES, ...(isText && TEXT_PROPERTIES) })) {
      const value = style.getPropertyValue(name);
      if (value !== usual) element.setAttribute(name, value.includes("(") ? asHex(value) : value);
    }
    element.removeAttribute("class");
    element.removeAttribute("style");
    if (style.opacity === "0") element.remove();
  });
  copy.removeAttribute("class");
  copy.removeAttribute("style");
  copy.setAttribute("viewBox", `0 0 ${width} ${height}`);
  copy.setAttribute("width", String(width));
  copy.setAttribute("height", String(height));
  copy.setAttributeNS("http://www.w3.org/XML/1998/namespace", "xml:space", "preserve");
  // A name in the source can hold a character that XML forbids.
  return new XMLSerializer().serializeToString(copy).replace(/[^\P{Cc}\t\n]/gu, " ");
}

/** Many programs that read SVG know no `oklch()`. */
function colourConverter() {
  const pixel = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  return (colour: string) => {
    if (!pixel) return colour;
    pixel.fillStyle = colour;
    pixel.fillRect(0, 0, 1, 1);
    const channels = [...pixel.getImageData(0, 0, 1, 1).data.slice(0, 3)];
    return `#${channels.map((channel) => channel.toString(16).padStart(2, "0")).join("")}`;
  };
}
