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

const ROWS_A_PAGE = 40;

// A table is shrunk to the width of the text, and goes on in another where a page is full.
function latex([header, ...body], alignment) {
  const lines = ["% With \\usepackage{graphicx}, it fits any page exactly.", "\\providecommand{\\resizebox}[3]{\\tiny #3}"];
  for (let start = 0; start === 0 || start < body.length; start += ROWS_A_PAGE) {
    lines.push(
      "\\noindent\\resizebox{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}{!}{\\setlength{\\tabcolsep}{3pt}%",
      `\\begin{tabular}{${alignment}}`, "\\hline", header, "\\hline",
      ...body.slice(start, start + ROWS_A_PAGE), "\\hline", "\\end{tabular}}\\par",
    );
  }
  // In a group, so that the stand-in for graphicx ends with the table.
  return `{\n${lines.join("\n")}}\n`;
}

function exportTable(box, format) {
  const rows = [...box.querySelectorAll("tr")].filter((row) => !row.hidden).map((row) => [...row.cells]);
  if (format === "csv") {
    save(box, "csv", "text/csv", rows.map((cells) => `${cells.map(csvCell).join(",")}\n`).join(""));
    return;
  }
  const alignment = rows[0].map((cell) => (cell.classList.contains("number") ? "r" : "l")).join("");
  save(box, "tex", "text/plain", latex(rows.map((cells) => `${cells.map(texCell).join(" & ")} \\\\`), alignment));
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
  const admits = (menu, row) => menu.dataset.columns.split(" ").some((n) => row.cells[n].textContent === menu.value);
  for (const row of box.querySelector("tbody").rows) row.hidden = !menus.every((menu) => admits(menu, row));
}

for (const box of document.querySelectorAll(".table")) {
  box.addEventListener("change", () => filter(box));
  // On the way back to a page, the browser restores its menus just after showing it.
  addEventListener("pageshow", () => setTimeout(filter, 0, box));
  for (const heading of box.querySelectorAll("th")) heading.onclick = () => sortBy(heading);
  for (const button of box.querySelectorAll("[data-export]")) {
    button.onclick = () => exportTable(box, button.dataset.export);
  }
}
