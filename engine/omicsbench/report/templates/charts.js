const NARROW = 600; // pixels
const WIDER_FONT = 0.25; // how much wider a viewer's font may be than the one that was measured

// On a phone a chart is laid out narrower, so that its text need not shrink with it.
function forScreen(spec) {
  if (innerWidth >= NARROW) return spec;
  const plot = spec.spec ?? spec;
  const hasRows = typeof plot.height === "object";
  if (typeof plot.width === "number") plot.width = Math.min(plot.width, innerWidth - (hasRows ? 190 : 90));
  if (spec.facet) spec.columns = 1;
  spec.config.axisYDiscrete.labelLimit = 140;
  spec.config.legend.columns = 2;
  return spec;
}

// The drawing as a file of its own, with room for each text to grow.
async function standalone(view) {
  const holder = document.createElement("div");
  holder.style = "position: fixed; top: 0; left: 0; visibility: hidden";
  holder.innerHTML = await view.toSVG();
  document.body.append(holder);
  const svg = holder.firstChild;
  let { left, top, right, bottom } = svg.getBoundingClientRect();
  const origin = { left, top };
  for (const text of svg.querySelectorAll("text")) {
    const box = text.getBoundingClientRect();
    const share = WIDER_FONT / (text.getAttribute("text-anchor") === "middle" ? 2 : 1);
    left = Math.min(left, box.left - share * box.width);
    right = Math.max(right, box.right + share * box.width);
    top = Math.min(top, box.top - share * box.height);
    bottom = Math.max(bottom, box.bottom + share * box.height);
  }
  holder.remove();
  const frame = { x: left - origin.left, y: top - origin.top, width: right - left, height: bottom - top };
  const background = svg.querySelector(":scope > rect");
  for (const [key, value] of Object.entries(frame)) background.setAttribute(key, (frame[key] = Math.round(value)));
  svg.setAttribute("viewBox", Object.values(frame).join(" "));
  svg.setAttribute("width", frame.width);
  svg.setAttribute("height", frame.height);
  return new XMLSerializer().serializeToString(svg);
}

(async () => {
  for (const figure of document.querySelectorAll("figure")) {
    const options = { mode: "vega-lite", renderer: "svg", actions: false };
    const spec = forScreen(JSON.parse(figure.querySelector("script").textContent));
    const drawn = await vegaEmbed(figure.querySelector(".chart"), spec, options).catch(console.error);
    figure.querySelector("[data-export]").onclick = async () => save(figure, "svg", "image/svg+xml", await standalone(drawn.view));
    await new Promise(setTimeout); // so that the page answers while the rest is drawn
  }
  document.body.dataset.drawn = "all";
})();
