"use strict";

function save(owner, extension, type, text) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type }));
  link.download = `${owner.dataset.name}.${extension}`;
  link.click();
}

// A leading apostrophe keeps a spreadsheet from running a name as a formula.
function csvCell(cell) {
  const text = cell.textContent.replace(/^[=+\-@'\t\r]/, "'$&");
  return cell.dataset.value ?? `"${text.replaceAll('"', '""')}"`;
}

const TEX = {
  "\\": "\\textbackslash{}", "~": "\\textasciitilde{}", "^": "\\textasciicircum{}",
  "<": "\\textless{}", ">": "\\textgreater{}", "|": "\\textbar{}", "[": "{[}", "*": "{*}",
};

function texCell(cell) {
  const text = cell.textContent.replace(/[\\~^<>|[*&%$#_}{]/g, (sign) => TEX[sign] ?? `\\${sign}`);
  return cell.dataset.value ? text.replace(/^-/, "$$-$$") : text;
}

function exportTable(box, format) {
  const rows = [...box.querySelectorAll("tr")].filter((row) => !row.hidden).map((row) => [...row.cells]);
  if (format === "csv") {
    save(box, "csv", "text/csv", rows.map((cells) => `${cells.map(csvCell).join(",")}\n`).join(""));
    return;
  }
  const [header, ...body] = rows.map((cells) => `${cells.map(texCell).join(" & ")} \\\\`);
  const alignment = rows[0].map((cell) => (cell.classList.contains("number") ? "r" : "l")).join("");
  const lines = ["\\begin{tabular}{" + alignment + "}", "\\hline", header, "\\hline", ...body, "\\hline", "\\end{tabular}"];
  save(box, "tex", "text/plain", `${lines.join("\n")}\n`);
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const numeric = heading.classList.contains("number");
  const before = heading.getAttribute("aria-sort");
  const descending = before ? before === "ascending" : numeric;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const compare = (one, other) => {
    const [a, b] = [one, other].map((row) => row.cells[heading.cellIndex]);
    if (!a.textContent || !b.textContent) return !a.textContent - !b.textContent; // blanks go last
    const order = numeric ? a.dataset.value - b.dataset.value : a.textContent.localeCompare(b.textContent);
    return descending ? -order : order;
  };
  body.append(...[...body.rows].sort(compare));
}

function filter(box) {
  const menus = [...box.querySelectorAll("select")].filter((menu) => menu.value);
  for (const row of box.querySelector("tbody").rows) {
    row.hidden = menus.some((menu) => row.cells[menu.dataset.column].textContent !== menu.value);
  }
}

for (const box of document.querySelectorAll(".table")) {
  box.addEventListener("change", () => filter(box));
  for (const heading of box.querySelectorAll("th")) heading.onclick = () => sortBy(heading);
  for (const button of box.querySelectorAll("[data-export]")) {
    button.onclick = () => exportTable(box, button.dataset.export);
  }
}

for (const figure of document.querySelectorAll("figure")) {
  figure.querySelector("[data-export]").onclick = () => {
    const drawing = new XMLSerializer().serializeToString(figure.querySelector("svg"));
    save(figure, "svg", "image/svg+xml", drawing);
  };
}

(async () => {
  for (const spec of document.querySelectorAll(".chart > script")) {
    const options = { mode: "vega-lite", renderer: "svg", actions: false };
    await vegaEmbed(spec.parentElement, JSON.parse(spec.textContent), options).catch(console.error);
    await new Promise(setTimeout); // so that the page answers while the rest is drawn
  }
  document.body.dataset.drawn = "all";
})();
