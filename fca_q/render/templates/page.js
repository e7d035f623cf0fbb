
"use strict";
// Searching, sorting, zooming and picking. Text enters the page only through textContent.
const FEW_ROWS = 10; // these are read faster than they are searched
const ZOOM_STEP = 1.5;
const LEGIBLE = 0.7; // of a picture's own size, at which its labels are about 10 px high
const collator = new Intl.Collator(undefined, { numeric: true });
const count = (number) => number.toLocaleString("en");
const folded = (text) => text.normalize("NFKC").toLowerCase().replaceAll("_", " ");
const dataIn = (box) => JSON.parse(box.querySelector(":scope > script")?.textContent ?? "null");

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function button(textContent, onclick, ariaLabel = null) {
  return make("button", { type: "button", textContent, onclick, ariaLabel });
}

// Every row of a listing: the text that each cell sorts by, all its text, and how to draw it.
function rowsOf(box) {
  const written = [...box.querySelectorAll("tbody tr")].map((row) => ({
    keys: [...row.cells].map((cell) => (cell.querySelector("span:not(.bar, .bar *)") ?? cell).textContent),
    text: [...row.cells].map((cell) => cell.textContent).join("\n"),
    draw: () => row.cloneNode(true),
  }));
  const { cells, rows } = dataIn(box) ?? { cells: [], rows: [] };
  const parts = cells.map((cell) => (Array.isArray(cell) ? cell : [cell, ""]));
  const drawCell = ([text, className, ...notes]) =>
    make("td", { className }, make("span", {}, text), ...notes.map((note) => make("small", {}, note)));
  const texts = parts.map(([text, , ...notes]) => [text, ...notes].join(" "));
  return written.concat(rows.map((row) => ({
    keys: row.map((at) => parts[at][0]),
    text: row.map((at) => texts[at]).join("\n"),
    draw: () => make("tr", {}, ...row.map((at) => drawCell(parts[at]))),
  })));
}

// Numbers by their value, then words; empty cells last in either direction.
function sorted(rows, column, sign) {
  const keyed = rows.map((row) => {
    const text = row.keys[column];
    const number = /^[-<]?[\d,]*\.?\d+%?$/.test(text) ? parseFloat(text.replace(/[,<]/g, "")) : null;
    return { row, text, number, rank: number !== null ? 0 : text ? 1 : 2 };
  });
  keyed.sort((a, b) => a.rank - b.rank || sign * (a.rank ? collator.compare(a.text, b.text) : a.number - b.number));
  return keyed.map(({ row }) => row);
}

function showListing(box, rows, most) {
  const scroll = box.querySelector(".scroll");
  const body = box.querySelector("tbody");
  const headings = [...box.querySelectorAll("thead th")];
  const search = make("input", { type: "search", placeholder: "Search", ariaLabel: "Search this table" });
  const status = make("span", { role: "status" });
  const more = button("Show more", () => extend());
  let ordered = rows;
  let found = rows;

  function extend() {
    body.append(...found.slice(body.rows.length, body.rows.length + most).map((row) => row.draw()));
    offerPicks(body);
    more.hidden = body.rows.length === found.length;
    const all = `${count(found.length)} ${found.length === 1 ? "row" : "rows"}`;
    const which = search.value.trim() ? ` with “${search.value.trim()}”` : "";
    status.textContent = `${more.hidden ? "" : `The first ${count(body.rows.length)} of `}${all}${which}`;
  }
  function refresh() {
    const words = folded(search.value).split(/\s+/).filter(Boolean);
    found = ordered.filter((row) => words.every((word) => (row.folded ??= folded(row.text)).includes(word)));
    body.replaceChildren();
    extend();
    if (scroll.scrollTop) scroll.scrollTop = 0;
  }
  headings.forEach((heading, column) => {
    heading.ariaSort = null;
    heading.replaceChildren(button(heading.textContent, () => {
      const rising = heading.ariaSort !== "ascending";
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = rising ? "ascending" : "descending";
      ordered = sorted(rows, column, rising ? 1 : -1);
      refresh();
    }));
  });
  search.oninput = refresh;
  if (rows.length > FEW_ROWS) scroll.before(make("div", { className: "tools" }, search, status, more));
  body.replaceChildren();
  extend();
}

function offerZoom(figure) {
  const view = figure.querySelector(".view");
  const svg = view.querySelector("svg");
  const largest = 4 * svg.width.baseVal.value;
  let fitted;

  function fit() {
    figure.classList.remove("zoomed");
  }
  // Keeps the point of the picture that is at (x, y) on the screen where it is.
  function zoom(factor, x, y) {
    const frame = view.getBoundingClientRect();
    const before = svg.getBoundingClientRect();
    [x, y] = [x ?? frame.x + frame.width / 2, y ?? frame.y + frame.height / 2];
    if (!figure.classList.contains("zoomed")) fitted = before.width;
    const width = Math.min(before.width * factor, largest);
    if (width < fitted + 1) return fit();
    figure.style.setProperty("--width", `${width}px`);
    figure.classList.add("zoomed");
    const after = svg.getBoundingClientRect();
    view.scrollBy(
      after.x + ((x - before.x) / before.width) * after.width - x,
      after.y + ((y - before.y) / before.height) * after.height - y,
    );
  }
  view.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    zoom(ZOOM_STEP ** (-event.deltaY / 100), event.clientX, event.clientY);
  }, { passive: false });
  view.onpointermove = (event) => {
    if (event.pointerType === "mouse" && event.buttons === 1 && event.target !== view) {
      view.scrollBy(-event.movementX, -event.movementY);
    }
  };
  view.before(make("div", { className: "tools" },
    button("+", () => zoom(ZOOM_STEP), "Zoom in"),
    button("−", () => zoom(1 / ZOOM_STEP), "Zoom out"),
    button("Fit", fit),
    make("span", {}, `Drag to move.${view.querySelector("[data-pick]") ? " Click a box to see its items." : ""}`),
  ));
  const scale = svg.getBoundingClientRect().width / svg.width.baseVal.value;
  if (scale && scale < LEGIBLE / ZOOM_STEP) {
    zoom(LEGIBLE / scale);
    view.scrollTo(0, 0); // the legend is at the left
  }
}

function offerPicks(within) {
  for (const element of within.querySelectorAll("[data-pick]")) {
    element.setAttribute("tabindex", 0);
    element.setAttribute("role", "button");
  }
}

function startPicker(dialog, rows) {
  const picks = new Map(Object.entries(dataIn(dialog)));
  const source = document.getElementById(dialog.dataset.source);
  for (const node of document.querySelectorAll("figure .node")) {
    const key = node.querySelector("title").textContent;
    if (!picks.has(key)) continue;
    node.dataset.pick = key;
    node.setAttribute("aria-label", picks.get(key)[0]);
  }
  offerPicks(document);

  function open(event) {
    const pick = picks.get(event.target.closest("[data-pick]")?.dataset.pick);
    if (!pick) return;
    event.preventDefault();
    const [title, lead, gaps] = pick;
    const box = dialog.querySelector(".listing");
    const table = make("table", { className: "list" }, source.querySelector("thead").cloneNode(true), make("tbody"));
    dialog.querySelector("h2").textContent = title;
    dialog.querySelector("p").textContent = lead;
    box.replaceChildren(make("div", { className: "scroll", hidden: !gaps.length }, table));
    let place = 0;
    showListing(box, gaps.map((gap) => rows.get(source)[(place += gap)]), +source.dataset.most);
    dialog.showModal();
  }
  let pressed;
  addEventListener("pointerdown", (event) => (pressed = event));
  addEventListener("click", (event) => {
    const dragged = event.detail && pressed && Math.hypot(event.x - pressed.x, event.y - pressed.y) > 5;
    if (dragged) return;
    if (event.target.matches("dialog .close")) dialog.close();
    else open(event);
  });
  addEventListener("keydown", (event) => ["Enter", " "].includes(event.key) && open(event));
  addEventListener("beforeprint", () => dialog.close());
}

document.body.classList.add("scripted");
const listings = new Map([...document.querySelectorAll(".listing[id]")].map((box) => [box, rowsOf(box)]));
for (const [box, rows] of listings) showListing(box, rows, +box.dataset.most);
const picker = document.getElementById("picked");
if (picker) startPicker(picker, listings);
document.querySelectorAll("figure.zoom").forEach(offerZoom);
// In a notebook's frame, a link to a section would load the notebook's own address.
for (const link of document.querySelectorAll("nav a")) {
  link.onclick = (event) => {
    event.preventDefault();
    document.querySelector(link.getAttribute("href")).scrollIntoView();
  };
}
