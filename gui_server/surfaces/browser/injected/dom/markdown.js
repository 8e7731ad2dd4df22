// Converts one frame's rendered content to lines of Markdown. A child frame is a line {frame: node id}.
const MAX_URL_LENGTH = 200, MAX_SPAN = 100, MAX_PDF_BYTES = 20 * 1024 * 1024;

// Collects inline text into lines. `prefix` starts the next line, and `indent` the lines after it.
class LineWriter {
  lines = [];
  text = '';
  prefix = '';
  indent = '';

  addLine(line) {
    this.lines.push((this.prefix + line).trimEnd().toWellFormed());
    this.prefix = this.indent;
  }

  endLine() {
    const text = normalizeText(this.text);
    this.text = '';
    if (text) this.addLine(text);
  }

  // Runs `write`, with `marker` before its first line and `indent` before the others.
  writeBlock(marker, indent, write) {
    this.endLine();
    const outer = { prefix: this.prefix, indent: this.indent }, lineCount = this.lines.length;
    this.prefix += marker;
    this.indent += indent;
    write();
    this.endLine();
    this.indent = outer.indent;
    this.prefix = this.lines.length > lineCount ? outer.indent : outer.prefix;
  }

  writeVerbatim(text, isFenced) {
    this.endLine();
    const lines = text.replaceAll('\u00a0', ' ').replace(/^\s*\n|\s+$/g, '').split(/\r?\n/);
    const fence = '`'.repeat((text.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length + 1), 3));
    if (text.trim()) for (const line of isFenced ? [fence, ...lines, fence] : lines) this.addLine(line);
  }
}

function isRendered(element, style) {
  return !IGNORED_TAGS.has(element.tagName) && style.display !== 'none' && (style.display === 'contents' || element.checkVisibility());
}

// Omits credentials and the query, as every URL in a result does, and the origin of a link within the site.
function formatUrl(link) {
  const url = URL.parse(link.getAttribute('href'), page.baseURI);
  if (!url || !/^(https?|mailto|tel):$/.test(url.protocol) || link.getAttribute('href').trim() === '#') return '';
  const isSameOrigin = url.origin === location.origin, hash = url.hash.includes('=') ? '' : url.hash;
  if (isSameOrigin && hash && url.pathname + url.search === location.pathname + location.search) return hash;
  const text = (isSameOrigin ? '' : url.host ? url.origin : url.protocol) + url.pathname + (url.search && '?…') + hash;
  return text.length > MAX_URL_LENGTH ? `${text.slice(0, MAX_URL_LENGTH)}…` : text.replaceAll('(', '%28').replaceAll(')', '%29');
}

function getPreformattedText(node) {
  if (node.nodeType !== ELEMENT_NODE) return node.nodeType === TEXT_NODE ? node.data : '';
  const style = getStyle(node);
  if (!isRendered(node, style) || style.visibility === 'hidden' || style.webkitTextSecurity !== 'none' || node.matches('textarea, select, button')) return '';
  if (node.tagName === 'BR') return '\n';
  let text = '';
  for (const child of getChildren(node)) {
    const isBlock = child.nodeType === ELEMENT_NODE && !/^(inline|contents|none)/.test(getStyle(child).display), part = getPreformattedText(child);
    text += isBlock ? `${text && !text.endsWith('\n') ? '\n' : ''}${part.replace(/\n$/, '')}\n` : part;
  }
  return text;
}

function writeChildren(writer, element, style) {
  const isShown = style.visibility === 'visible' && style.contentVisibility !== 'hidden' && !(element.tagName === 'DETAILS' && !element.open);
  const keepsNewlines = style.whiteSpaceCollapse !== 'collapse';
  for (const child of getChildren(element)) {
    if (child.nodeType === ELEMENT_NODE) writeElement(writer, child);
    else if (child.nodeType === TEXT_NODE && isShown) {
      (keepsNewlines ? child.data.split('\n') : [child.data]).forEach((part, index) => {
        if (index) writer.endLine();
        writer.text += part;
      });
    }
  }
}

function renderInline(element, separator = ' ') {
  const writer = new LineWriter();
  writeContent(writer, element, getStyle(element));
  writer.endLine();
  return writer.lines.filter(line => typeof line === 'string' && line && !/^`{3,}$/.test(line)).join(separator);
}

function writeInput(writer, input) {
  const kind = getRefinedKind(input);
  if (TOGGLE_KINDS.includes(kind)) writer.text += input.checked ? ' [x] ' : ' [ ] ';
  else if (input.ariaHidden !== 'true') {
    const value = kind === 'button' ? getName(input, kind) : input.tagName === 'INPUT' && kind === 'select' && !input.value ? '' : getValue(input, kind);
    if (value.includes('\n')) writer.writeVerbatim(value, true);
    else writer.text += ` ${value} `;
  }
}

function writeLink(writer, link, style) {
  const inner = new LineWriter(), url = formatUrl(link);
  writeChildren(inner, link, style);
  inner.endLine();
  const [first = getName(link, 'link'), ...rest] = inner.lines, isBlock = rest.length || /^#+ /.test(first);
  if (typeof first !== 'string' || !first) return;
  const [, marker = '', text] = first.match(/^(#+ )?(.*)$/s), markdown = url ? `${marker}[${text.replace(/[[\]]/g, '\\$&')}](${url})` : first;
  if (!isBlock) {
    writer.text += (/^\s/.test(link.textContent) ? ' ' : '') + markdown + (/\s$/.test(link.textContent) ? ' ' : '');
    return;
  }
  writer.endLine();
  for (const line of [markdown, ...rest].filter(each => typeof each === 'string')) writer.addLine(line);
}

// Returns the texts of each row, with an empty text at each position that a span covers.
function listTableTexts(rows) {
  const grid = rows.map(() => []), indexes = new Set(rows.flat().map(getColumnIndex));
  const columnByIndex = indexes.has(0) ? null : new Map([...indexes].sort((a, b) => a - b).map((index, column) => [index, column]));
  rows.forEach((cells, rowIndex) => {
    let column = 0;
    for (const cell of cells) {
      while (grid[rowIndex][column] !== undefined) column++;
      column = columnByIndex?.get(getColumnIndex(cell)) ?? column;
      const [width, height] = [cell.colSpan ?? cell.ariaColSpan, cell.rowSpan ?? cell.ariaRowSpan].map(span => Math.min(Number(span) || 1, MAX_SPAN));
      for (const row of grid.slice(rowIndex, rowIndex + height)) for (let offset = 0; offset < width; offset++) row[column + offset] = '';
      grid[rowIndex][column] = renderInline(cell).replaceAll('|', '\\|');
    }
  });
  return grid;
}

// Returns false for a table that only lays out other content.
function writeTable(writer, table) {
  const rows = listRows(table);
  if (!rows.length || table.matches('[role=presentation], [role=none]') || rows.every(cells => cells.length === 1 && !isHeaderRow(cells))
    || table.querySelector(':is(td, [role=gridcell], [role=cell]) :is(table, pre, iframe, h1, h2)')) return false;
  if (table.caption) writeElement(writer, table.caption);
  writer.endLine();
  const grid = listTableTexts(rows).filter((row, index) => !index || row.some(Boolean)), width = grid.reduce((max, row) => Math.max(max, row.length), 0);
  const lines = grid.map(row => `| ${Array.from({ length: width }, (_, column) => row[column] ?? '').join(' | ')} |`), separator = `|${'---|'.repeat(width)}`;
  // The body of a table with a detached header continues that header.
  if (!isHeaderRow(rows[0]) && writer.lines.at(-2) === writer.indent + separator) writer.lines.pop();
  else lines.splice(1, 0, separator);
  for (const line of [...lines, '']) writer.addLine(line);
  return true;
}

// Maps each item of an ordered list to its number.
const numberItems = memoize(list => {
  const items = [...list.children].filter(item => item.tagName === 'LI'), step = list.reversed ? -1 : 1;
  let number = (list.reversed && !list.hasAttribute('start') ? items.length : list.start) - step;
  return new Map(items.map(item => [item, number = item.hasAttribute('value') ? item.value : number + step]));
});

const indexEditors = memoize(root => new Map([...selectAll(root, 'textarea, [role=textbox]')].map(input => [getEditorBox(input), input])));

function writeContent(writer, element, style) {
  const editorInput = indexEditors(guardNode(element.getRootNode())).get(element);
  if (editorInput) return writer.writeVerbatim(getValue(editorInput, 'field'), true);
  if (element.matches(TABLE_SELECTOR) && writeTable(writer, element)) return;
  if (element.localName === 'a' && element.hasAttribute('href') && style.visibility === 'visible') return writeLink(writer, element, style);
  if (/^(preserve|break-spaces)$/.test(style.whiteSpaceCollapse) && !style.display.startsWith('inline')) {
    // Rich-text editors and chats preserve whitespace too, but their headings, lists and links are structure.
    const isCode = element.tagName === 'PRE' || style.fontFamily.includes('monospace');
    if (isCode || !element.querySelector(`${HEADING_SELECTOR}, li, table, a[href], pre, input`)) {
      const text = getPreformattedText(element);
      return writer.writeVerbatim(text, element.tagName === 'PRE' || (isCode && text.trim().includes('\n')));
    }
  }
  if (element.firstChild || getShadowRoot(element) || element.tagName === 'SLOT') writeChildren(writer, element, style);
  else if (style.visibility === 'visible') writer.text += getVisibleText(element);
}

function writeElement(writer, element) {
  const style = getStyle(element), tag = element.tagName, role = element.getAttribute('role');
  if (!isRendered(element, style)) return;
  if (isFrame(element) || tag === 'INPUT' || tag === 'SELECT' || tag === 'TEXTAREA' || tag === 'IMG') {
    if (style.visibility !== 'visible') return;
    if (tag === 'IMG') writer.text += element.alt.trim() && ` ${element.closest('a[href]') ? element.alt : `![${element.alt}]`} `;
    else if (!isFrame(element)) writeInput(writer, element);
    else writer.writeBlock('', '', () => writer.lines.push({ frame: getNodeId(element) }));
    return;
  }
  if (style.webkitTextSecurity !== 'none') return;
  if (tag === 'BR') return writer.endLine();
  const write = () => writeContent(writer, element, style), level = role === 'heading' ? Number(element.ariaLevel) || 2 : Number(/^H([1-6])$/.exec(tag)?.[1]);
  if (level) {
    const text = renderInline(element);
    writer.endLine();
    if (text) writer.addLine(`${'#'.repeat(Math.min(Math.max(level, 1), 6))} ${text}`);
  } else if (tag === 'LI' || role === 'listitem' || role === 'treeitem') {
    const list = getParent(element), marker = list.tagName === 'OL' && numberItems(list).has(element) ? `${numberItems(list).get(element)}. ` : '- ';
    writer.writeBlock(marker, ' '.repeat(marker.length), write);
  } else if (tag === 'BLOCKQUOTE') writer.writeBlock('> ', '> ', write);
  else if (tag === 'CODE' && style.display === 'inline' && !element.firstElementChild && /^[^`\n]+$/.test(element.textContent)) writer.text += `\`${element.textContent}\``;
  else if (style.display === 'inline' || style.display === 'contents') write();
  else if (style.display.startsWith('inline') || (style.display === 'table-cell' && !element.querySelector('p, div, table'))) {
    writer.text += ' ';
    write();
    writer.text += ' ';
  } else writer.writeBlock('', '', write);
}

// Returns null for a PDF, whose bytes `readPdf` returns.
function readMarkdown() {
  if (page.contentType === 'application/pdf') return null;
  const writer = new LineWriter();
  if (page.documentElement) writeElement(writer, page.documentElement);
  while (writer.lines.at(-1) === '') writer.lines.pop();
  return writer.lines;
}

// The viewer does not expose the document, so it is requested again, from the cache if possible.
async function readPdf() {
  const response = await fetch(location.href, { cache: 'force-cache' }), chunks = [];
  if (!response.ok) return { error: `requesting it again returned HTTP ${response.status}` };
  let byteCount = 0;
  for await (const chunk of response.body) {
    if ((byteCount += chunk.length) > MAX_PDF_BYTES) return { error: `it is larger than ${MAX_PDF_BYTES / 1024 / 1024} MiB` };
    chunks.push(chunk);
  }
  return { base64: (await new Blob(chunks).bytes()).toBase64() };
}
