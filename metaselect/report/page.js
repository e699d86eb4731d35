// Sorting and searching long tables, and naming the point of a chart that was touched.
for (const box of document.querySelectorAll(".metaselect .long")) {
  const body = box.querySelector("tbody"), rows = [...body.rows];
  const search = Object.assign(document.createElement("input"), { type: "search", placeholder: `Search ${rows.length} rows` });
  search.setAttribute("aria-label", "Search the table");
  search.addEventListener("input", () => {
    const wanted = search.value.toLowerCase();
    for (const row of rows) row.hidden = ![...row.cells].some((cell) => cell.textContent.toLowerCase().includes(wanted));
  });
  box.before(search);

  const heads = [...box.querySelectorAll("th")];
  heads.forEach((head, column) => {
    const button = Object.assign(document.createElement("button"), { textContent: head.textContent });
    const text = (row) => row.cells[column].textContent;
    const number = (row) => parseFloat(text(row).replaceAll(",", "").replace("inf", "Infinity"));
    head.replaceChildren(button);
    button.addEventListener("click", () => {
      const sign = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      for (const other of heads) other.removeAttribute("aria-sort");
      head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const order = head.classList.contains("number")
        ? (a, b) => number(a) - number(b)
        : (a, b) => text(a).localeCompare(text(b), undefined, { numeric: true });
      // Empty cells go last, whichever way the column is sorted.
      body.append(...rows.sort((a, b) => !text(a) - !text(b) || sign * order(a, b)));
    });
  });
}

for (const figure of document.querySelectorAll(".metaselect figure:has(.points)")) {
  const name = Object.assign(document.createElement("output"), { textContent: "Touch a point to see its name." });
  figure.querySelector("figcaption").before(name);
  figure.addEventListener("click", (event) => {
    const points = [...event.target.closest("svg")?.querySelectorAll(".points circle") ?? []];
    const distances = points.map((point) => {
      const box = point.getBoundingClientRect();
      return Math.hypot(box.x + box.width / 2 - event.clientX, box.y + box.height / 2 - event.clientY);
    });
    const nearest = points[distances.indexOf(Math.min(...distances))];
    if (!nearest) return;
    figure.querySelector(".chosen")?.classList.remove("chosen");
    nearest.classList.add("chosen");
    name.textContent = nearest.textContent;
  });
}
