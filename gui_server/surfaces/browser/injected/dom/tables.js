// The rows and columns of tables and ARIA grids.
const TABLE_SELECTOR = 'table, [role=table], [role=grid], [role=treegrid]', ROW_SELECTOR = 'tr, [role=row]';
const CELL_ROLES = new Set(['cell', 'gridcell', 'rowheader', 'columnheader']);

const isCell = element => element.tagName === 'TD' || element.tagName === 'TH' || CELL_ROLES.has(element.getAttribute('role'));

// Returns the rendered descendants of `root` that satisfy `predicate`, without descending into them.
function listOutermost(root, predicate) {
  return getChildren(root).flatMap(child => {
    if (child.nodeType !== ELEMENT_NODE || getStyle(child).display === 'none') return [];
    return predicate(child) ? [child] : listOutermost(child, predicate);
  });
}

const listCells = memoize(row => listOutermost(row, isCell));
const getColumnIndex = cell => Number(cell.ariaColIndex) || 0;

// Returns each row's cells. A grid with pinned columns splits a row into several elements with one `aria-rowindex`,
// and a virtualized grid keeps its rows and cells in any order.
const listRows = memoize(table => {
  const rows = listOutermost(table, element => element.matches(ROW_SELECTOR)).filter(row => listCells(row).length);
  const isIndexed = rows.every(row => row.ariaRowIndex);
  const groups = [...Map.groupBy(rows, row => (isIndexed ? Number(row.ariaRowIndex) : row))];
  if (isIndexed) groups.sort(([a], [b]) => a - b);
  return groups.map(([, parts]) => parts.flatMap(listCells)).map(cells => (cells.every(getColumnIndex) ? cells.sort((a, b) => getColumnIndex(a) - getColumnIndex(b)) : cells));
});

const isColumnHeader = cell => cell.role === 'columnheader' || (cell.tagName === 'TH' && cell.scope !== 'row' && cell.role !== 'rowheader');
const isHeaderRow = cells => getParent(getParent(cells[0]))?.tagName === 'THEAD' || cells.some(cell => cell.role === 'columnheader')
  || (cells.some(isColumnHeader) && cells.every((cell, index) => isColumnHeader(cell) || (!index && !cell.textContent.trim())));

// A table with a fixed header is often two tables: one with only the header, and one with only the body.
function findDetachedHeaderRows(table) {
  const wrapper = findAncestor(getParent(table), each => each.querySelectorAll(TABLE_SELECTOR).length > 1, 4);
  const tables = wrapper ? selectAll(wrapper, TABLE_SELECTOR) : [], previous = tables[tables.indexOf(table) - 1];
  return previous && listRows(previous).every(isHeaderRow) ? listRows(previous) : [];
}

// Maps each body cell to its row and its column's headers. Headers are matched by position, which accounts for spans.
const indexCells = memoize(table => {
  const rows = listRows(table);
  let headerRows = rows.filter(isHeaderRow);
  if (!headerRows.length) headerRows = findDetachedHeaderRows(table);
  const bodyRows = rows.filter(cells => !isHeaderRow(cells)), index = new Map();
  const headers = (headerRows.length ? headerRows : rows.slice(0, 1)).slice(0, 4).flat()
    .map(cell => ({ box: getBox(cell), text: getVisibleText(cell) || getAriaName(cell) })).filter(header => header.text);
  const isComplete = !(Number(table.ariaRowCount) > rows.length || table.ariaRowCount === '-1');
  bodyRows.forEach((cells, rowIndex) => cells.forEach((cell, columnIndex) => {
    const [x] = getCenter(getBox(cell)), covering = headers.filter(({ box }) => box[0] <= x && x < box[2]);
    // A pinned column's header covers the headers that are scrolled under it.
    const aligned = covering.filter(({ box }) => Math.abs(getCenter(box)[0] - x) < 2 || getSize(box, 0) > 1.5 * getSize(getBox(cell), 0));
    index.set(cell, {
      row_id: getNodeId(cells[0]), row_number: isComplete ? rowIndex + 1 : null, column_number: getColumnIndex(cell) || columnIndex + 1,
      headers: (aligned.length ? aligned : covering).map(header => header.text),
    });
  }));
  return index;
});

const getTable = memoize(element => (element.matches(TABLE_SELECTOR) ? element : getParent(element) && getTable(getParent(element))));

// Returns the row and column of a body cell, or undefined.
function getCellPosition(cell) {
  const table = getTable(getParent(cell));
  return table ? indexCells(table).get(cell) : undefined;
}
