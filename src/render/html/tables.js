// Sorting and searching. Rows past the first few are hidden, which keeps a long table quick.

const collator = new Intl.Collator('en', {numeric: true});

function sortKey(cell) {
  const text = cell.dataset.value ?? cell.textContent.trim();
  const isNumber = /^-?[\d,]+(\.\d+)?(e[-+]?\d+)?$/.test(text);
  return isNumber ? Number(text.replaceAll(',', '')) : text;
}

function compareKeys(a, b) {
  return typeof a === 'number' && typeof b === 'number' ? a - b : collator.compare(a, b);
}

function enliven(holder) {
  const body = holder.querySelector('tbody');
  const headings = [...holder.querySelectorAll('th')];
  let rows = [...body.rows];
  let shown = rows.filter((row) => !row.hidden).length;

  const tools = add(holder, 'div', {className: 'tools'});
  const search =
      add(tools, 'input', {type: 'search', placeholder: 'Search', ariaLabel: 'Search this table'});
  const count = add(tools, 'span');
  const more = add(tools, 'button', {textContent: 'Show more'});
  if (rows.length > 8)
    holder.prepend(tools);
  else
    tools.remove();

  function update() {
    const wanted = search.value.toLowerCase();
    const holdsIt = (cell) => cell.textContent.toLowerCase().includes(wanted);
    let found = 0;
    for (const row of rows) {
      row.hidden = (wanted !== '' && ![...row.cells].some(holdsIt)) || ++found > shown;
    }
    count.textContent =
        found > shown ? `${shown} of ${found} rows` : `${found} ${found === 1 ? 'row' : 'rows'}`;
    more.hidden = found <= shown;
  }

  // Numbers start with the greatest, text with A, and empty cells always come last.
  function sortBy(column) {
    const keyed = rows.map((row) => [sortKey(row.cells[column]), row]);
    const before = headings[column].ariaSort;
    const descends =
        before ? before === 'ascending' : keyed.some(([key]) => typeof key === 'number');
    keyed.sort(([a], [b]) => (a === '') - (b === '') || compareKeys(a, b) * (descends ? -1 : 1));
    for (const heading of headings) heading.ariaSort = null;
    headings[column].ariaSort = descends ? 'descending' : 'ascending';
    rows = keyed.map(([, row]) => row);
    body.replaceChildren(...rows);
    update();
  }

  headings.forEach((heading, column) => {
    heading.tabIndex = 0;
    heading.onclick = () => sortBy(column);
    heading.onkeydown = ({key}) => key === 'Enter' && sortBy(column);
  });
  search.oninput = update;
  more.onclick = () => {
    shown *= 8;
    update();
  };
  body.onclick = ({target}) =>
      target.scrollWidth > target.clientWidth && target.classList.add('open');
  update();
}

document.querySelectorAll('.table').forEach(enliven);
