// Makes tables sortable and searchable, and shows charts' tips on a touch
// screen.
'use strict';

const ROWS_PER_PAGE = 20;
const MIN_ROWS_TO_SEARCH = 11;
const collator = new Intl.Collator('en', {numeric: true});

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const textOf = (cell) => typeof cell === 'string' ? cell : cell[0];

// What is empty or unknown comes last in either direction.
function comparer(column, direction, isNumber) {
  const keyOf = (row) => {
    const cell = row[column];
    if (typeof cell !== 'string') return cell[1];
    return isNumber || cell === '' ? null : cell;
  };
  return (first, second) => {
    const a = keyOf(first);
    const b = keyOf(second);
    if (a === null || b === null) return (a === null) - (b === null);
    return direction * (typeof a === 'number' ? a - b : collator.compare(a, b));
  };
}

function enhanceTable(data) {
  const section = data.parentElement;
  const headings = [...section.querySelectorAll('th')];
  const rows = JSON.parse(data.textContent);
  let sorted = rows;
  let found = rows;
  let first = 0;

  const search = make(
      'input', {type: 'search', placeholder: 'Search', ariaLabel: 'Search'});
  const previous = make('button', {}, 'Previous');
  const next = make('button', {}, 'Next');
  const status = make('span', {role: 'status'});

  function show(start) {
    first = start;
    const shown = found.slice(first, first + ROWS_PER_PAGE);
    const cellElement = (cell, i) => make(
        'td', {className: headings[i].className, title: textOf(cell)},
        textOf(cell));
    section.querySelector('tbody').replaceChildren(
        ...shown.map((row) => make('tr', {}, ...row.map(cellElement))));
    previous.hidden = next.hidden = found.length <= ROWS_PER_PAGE;
    previous.disabled = first === 0;
    next.disabled = first + ROWS_PER_PAGE >= found.length;
    status.textContent = found.length ?
        `${first + 1} to ${first + shown.length} of ${found.length}` :
        'No match';
  }

  function filter() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    found = sorted.filter((row) => {
      const text = row.map(textOf).join(' ').toLowerCase();
      return words.every((word) => text.includes(word));
    });
    show(0);
  }

  headings.forEach((heading, column) => {
    if (!heading.textContent) return;
    const isNumber = heading.className === 'n';
    const onclick = () => {
      const descending =
          heading.ariaSort ? heading.ariaSort === 'ascending' : isNumber;
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = descending ? 'descending' : 'ascending';
      sorted = [...rows].sort(comparer(column, descending ? -1 : 1, isNumber));
      filter();
    };
    heading.replaceChildren(make('button', {onclick}, heading.textContent));
  });
  search.oninput = filter;
  previous.onclick = () => show(first - ROWS_PER_PAGE);
  next.onclick = () => show(first + ROWS_PER_PAGE);
  if (rows.length >= MIN_ROWS_TO_SEARCH) {
    section.querySelector('h2').after(
        make('div', {className: 'tools'}, search, previous, next, status));
  }
  show(0);
}

document.querySelectorAll('section > script').forEach(enhanceTable);
for (const figure of document.querySelectorAll('figure')) {
  figure.onpointerover = ({target}) => {
    if (target.tagName === 'rect')
      figure.querySelector('output').value = target.textContent;
  };
}
