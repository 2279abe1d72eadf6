// Sorts tables by a click on a heading. The order is kept in the URL, as sort=TABLE.COLUMN, negative if descending.
(() => {
  const collator = new Intl.Collator(undefined, { numeric: true });
  const tables = [...document.querySelectorAll("table")];

  function sort(table, column, descending) {
    const heading = table.tHead.rows[0].cells[column];
    if (!heading) return;
    const figures = heading.classList.contains("figures");
    const rows = [...table.tBodies[0].rows].map((row) => {
      const text = row.cells[column].textContent.trim();
      const unit = { ns: 1e-9, µs: 1e-6, ms: 1e-3 }[text.slice(-2)] ?? 1;
      return { row, text, number: parseFloat(text.replaceAll(",", "")) * unit };
    });
    const order = (a, b) => (figures ? a.number - b.number : collator.compare(a.text, b.text));
    const blank = (r) => (figures ? isNaN(r.number) : r.text === "");
    rows.sort((a, b) => blank(a) - blank(b) || (descending ? order(b, a) : order(a, b)) || 0);
    table.tBodies[0].append(...rows.map((r) => r.row));
    for (const cell of table.tHead.rows[0].cells) cell.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  }

  tables.forEach((table, t) => {
    for (const heading of table.tHead.rows[0].cells) {
      if (heading.textContent === "") continue;
      heading.tabIndex = 0;
      heading.onkeydown = (event) => event.key === "Enter" && heading.click();
      heading.onclick = () => {
        const was = heading.getAttribute("aria-sort");
        const descending = was ? was === "ascending" : heading.classList.contains("figures");
        sort(table, heading.cellIndex, descending);
        const url = new URL(location);
        url.searchParams.set("sort", `${descending ? "-" : ""}${t}.${heading.cellIndex}`);
        history.replaceState(null, "", url);
      };
    }
  });
  const [, minus, t, column] = /^(-?)(\d+)\.(\d+)$/.exec(new URL(location).searchParams.get("sort")) ?? [];
  if (tables[t]) sort(tables[t], column, minus === "-");

  for (const select of document.querySelectorAll("[data-submit]")) select.onchange = () => select.form.submit();
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, select")) return;
    event.preventDefault();
    document.querySelector("[type=search]").focus();
  });
})();
