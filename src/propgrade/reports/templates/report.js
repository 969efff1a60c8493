"use strict";
// Only a page of rows is ever in the document, which keeps a class of thousands quick.
// Students' text goes in as text nodes, never as markup.
const PAGE = 100;
const find = (selector) => document.querySelector(selector);
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const collator = new Intl.Collator(undefined, { numeric: true });
const headers = [...document.querySelectorAll("#students th")];
const students = JSON.parse(find("#rows").textContent).map((student, row) => ({
  ...student,
  row,
  words: fold([student.name, student.detail, student.notes, ...student.tags].join(" ") + (student.points[0] ? "" : " undecided")),
  keys: [student.name, ...student.points.map((points) => (points ? +points : -1)), student.tags.join()],
}));
let chosen = null;
let limit = PAGE;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function pointsCell(points, index) {
  const maximum = +headers[index + 1].dataset.maximum;
  const kind = !points ? "fault" : +points >= maximum ? "whole" : +points ? "partial" : "zero";
  return element("td", { className: kind }, element("span", {}, points || (index ? "?" : "undecided")));
}

function tableRow({ name, detail, link, points, tags, notes }) {
  const who = element("a", { href: link }, element("bdi", {}, name));
  return element(
    "tr", {},
    element("td", {}, who, element("small", {}, element("bdi", {}, detail))),
    ...points.map(pointsCell),
    element("td", {}, ...tags.map((tag) => element("bdi", { className: "tag" }, tag)), element("small", {}, notes)),
  );
}

function show(rows = PAGE) {
  limit = rows;
  const words = fold(find("#search").value).split(/\s+/);
  const found = students.filter(
    (student) => (!chosen || chosen.has(student.row)) && words.every((word) => student.words.includes(word)),
  );
  find("#students tbody").replaceChildren(...found.slice(0, limit).map(tableRow));
  find("#status").textContent = `${found.length.toLocaleString("en")} of ${students.length.toLocaleString("en")}`;
  find("#further").hidden = found.length <= limit;
  find("#chosen").hidden = !chosen;
}

function sortBy(header) {
  const column = headers.indexOf(header);
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  const compare = header.dataset.maximum ? (a, b) => a - b : collator.compare;
  students.sort((a, b) => sign * compare(a.keys[column], b.keys[column]));
  for (const other of headers) other.ariaSort = null;
  header.ariaSort = sign > 0 ? "ascending" : "descending";
  show();
}

for (const header of headers) header.addEventListener("click", () => sortBy(header));
for (const button of document.querySelectorAll("[data-rows]")) {
  button.addEventListener("click", () => {
    chosen = new Set(button.dataset.rows.split(",").map(Number));
    find("#chosen").textContent = `${button.dataset.label} ✕`;
    find("#search").value = "";
    show();
    find("#students").scrollIntoView();
  });
}
find("#chosen").addEventListener("click", () => {
  chosen = null;
  show();
});
find("#search").addEventListener("input", () => show());
find("#further").addEventListener("click", () => show(limit * 3));
sortBy(headers[0]);
