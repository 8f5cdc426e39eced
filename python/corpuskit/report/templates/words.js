// The searchable table. Words are inserted only through textContent, so they are never parsed as HTML.
(async () => {
  const PAGE_SIZE = 25;
  const GENDERS = { m: "male", f: "female", n: "neutral" };
  const elementIds = ["word-table", "search", "match-count", "show-more"];
  const [table, searchInput, matchCount, moreButton] = elementIds.map((id) => document.getElementById(id));
  const headings = [...table.querySelectorAll("th")];

  const compressed = atob(document.getElementById("word-data").textContent);
  const bytes = new Blob([Uint8Array.from(compressed, (character) => character.charCodeAt(0))]);
  const data = await new Response(bytes.stream().pipeThrough(new DecompressionStream("gzip"))).json();
  const rows = data.word.map((word, index) => ({
    word,
    lemma: data.lemma[index] === "" ? word : (data.lemma[index] ?? ""),
    pos: data.pos[index] ?? "",
    gender: GENDERS[data.gender[index]],
    count: data.count[index],
    score: data.score[index] / 1000,
    margin: data.margin[index] / 1000,
  }));

  // Apply the language's casing rules, as the tokenizer does.
  const casing = JSON.parse(table.dataset.casing);
  const normalizeQuery = (text) =>
    casing
      .reduce((result, [upper, lower]) => result.replaceAll(upper, lower), text.trim().normalize("NFC"))
      .toLowerCase()
      .replaceAll("’", "'");
  const isValidLocale = /^[a-z]{2,3}$/.test(table.dataset.lang);
  const collator = new Intl.Collator(isValidLocale ? table.dataset.lang : undefined);

  let matches = rows;
  let visibleCount = PAGE_SIZE;
  let sortOrder = null;

  function renderCell(cell, row, column) {
    if (column === "score") {
      const margin = document.createElement("small");
      margin.textContent = ` ± ${row.margin.toFixed(2)}`;
      cell.append(row.score.toFixed(3).replace("-", "−"), margin);
    } else if (column === "count") {
      cell.textContent = row.count.toLocaleString("en");
    } else {
      cell.textContent = row[column];
      cell.className = column === "gender" ? `text ${row.gender}` : "text";
    }
  }

  function renderRows() {
    table.tBodies[0].replaceChildren();
    for (const row of matches.slice(0, visibleCount)) {
      const tableRow = table.tBodies[0].insertRow();
      for (const heading of headings) renderCell(tableRow.insertCell(), row, heading.dataset.column);
    }
    matchCount.textContent = `${matches.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
    moreButton.hidden = visibleCount >= matches.length;
  }

  function updateMatches() {
    const query = normalizeQuery(searchInput.value);
    matches = rows.filter((row) => row.word.includes(query) || row.lemma.includes(query));
    if (sortOrder) {
      const { column, sign } = sortOrder;
      const compareValues = typeof rows[0][column] === "number" ? (a, b) => a - b : collator.compare;
      matches.sort((a, b) => sign * compareValues(a[column], b[column]));
    } else {
      const getMatchRank = (row) => (row.word === query ? 0 : row.word.startsWith(query) ? 1 : 2);
      matches.sort((a, b) => getMatchRank(a) - getMatchRank(b));
    }
    visibleCount = PAGE_SIZE;
    renderRows();
  }

  for (const heading of headings) {
    heading.addEventListener("click", () => {
      const { column } = heading.dataset;
      sortOrder = { column, sign: sortOrder?.column === column ? -sortOrder.sign : 1 };
      for (const otherHeading of headings) otherHeading.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", sortOrder.sign > 0 ? "ascending" : "descending");
      updateMatches();
    });
  }
  moreButton.addEventListener("click", () => {
    visibleCount += 4 * PAGE_SIZE;
    renderRows();
  });
  searchInput.addEventListener("input", updateMatches);
  updateMatches();
})();
