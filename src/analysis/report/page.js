// @ts-check
"use strict";

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * What a cell is sorted by: its name, its number, or NaN if it has none.
 * @param {HTMLTableCellElement} cell
 * @returns {string | number}
 */
function sortKey(cell) {
  const text = cell.textContent ?? "";
  return cell.classList.contains("name") ? text : Number(cell.dataset.value ?? text.replace(/,/g, ""));
}

/**
 * Numbers go largest first and names from A, until the heading is clicked again.
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} heading
 */
function sortBy(table, heading) {
  const before = heading.getAttribute("aria-sort");
  const ascends = before ? before === "descending" : heading.classList.contains("name");
  for (const other of table.rows[0].cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascends ? "ascending" : "descending");
  const rows = Array.from(table.tBodies[0].rows, (row) => ({ row, key: sortKey(row.cells[heading.cellIndex]) }));
  rows.sort((a, b) => {
    const order = a.key < b.key ? -1 : a.key > b.key ? 1 : 0;
    return Number(Number.isNaN(a.key)) - Number(Number.isNaN(b.key)) || (ascends ? order : -order);
  });
  table.tBodies[0].append(...rows.map(({ row }) => row));
}

for (const table of document.querySelectorAll("table")) {
  for (const heading of table.querySelectorAll("th")) {
    if (heading.textContent) heading.addEventListener("click", () => sortBy(table, heading));
  }
}

/**
 * Keeps the problems that have, for each word, a size or name that starts with it.
 * @param {string} text
 */
function filterProblems(text) {
  const SHAPE_COLUMNS = 6;
  const words = text.toLowerCase().split(/[\s,]+/).filter(Boolean);
  const rows = Array.from(byId("problems").querySelectorAll("tr")).slice(1);
  for (const row of rows) {
    const cells = Array.from(row.cells, (cell) => cell.textContent?.toLowerCase() ?? "").slice(0, SHAPE_COLUMNS);
    row.hidden = !words.every((word) => cells.some((cell) => cell.startsWith(word)));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  byId("matches").textContent = words.length ? `${shown} of ${rows.length} rows match` : "";
}

const filter = document.querySelector("input");
filter?.addEventListener("input", () => filterProblems(filter.value));

/**
 * Shows a circle's title at once. It is taken out meanwhile, or the browser would show it too.
 * @param {PointerEvent} event
 */
function showTip({ target, clientX, clientY }) {
  const title = target instanceof SVGCircleElement && target.querySelector("title");
  if (!title) return;
  const tip = byId("tip");
  tip.textContent = title.textContent;
  tip.hidden = false;
  tip.style.left = `${Math.max(0, Math.min(clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${Math.max(0, clientY - tip.offsetHeight - 10)}px`;
  title.remove();
  const hide = () => {
    tip.hidden = true;
    target.append(title);
  };
  target.addEventListener("pointerleave", hide, { once: true });
}

document.addEventListener("pointerover", showTip);
