// Draws the heatmap. Names come from the binary, so they only ever go into textContent or a canvas.
//
// The data: {blockSize, lineSize, shades, maps}
// A map:    {title, path, summary, unit, units, least, most, areas}
// An area:  {name, summary, start, size, blocks, functions}
//   blocks:    pairs of the distance from the block before and a count
//   functions: [offset, size, percent, name], by offset
// Addresses can pass 2^53, so all positions are offsets from the start of their area.
'use strict';

const byId = id => document.getElementById(id);
const data = JSON.parse(byId('data').textContent);
const style = getComputedStyle(document.documentElement);
const theme = name => style.getPropertyValue(`--${name}`);

const HEADING_HEIGHT = 28;
const FEWEST_COLUMNS = 16;
const LISTED = 200;

// At zoom 0 a cell is one block. Each step up joins two cells; each step down halves the row.
let zoom = 0;
const closestZoom = -Math.max(0, Math.floor(Math.log2(data.lineSize / FEWEST_COLUMNS)));
const cellBytes = () => data.blockSize * 2 ** Math.max(zoom, 0);
const columns = () => Math.ceil(data.lineSize / 2 ** Math.max(-zoom, 0));

let matches = null; // the functions that the search found, or null with no search
let chosen = null; // the name of the function that is outlined

const formatCount = count => count.toLocaleString('en-US');
const formatShare = share => (share && share < 0.05 ? '<0.1%' : `${share.toFixed(1)}%`);

function formatSize(bytes) {
  const power = Math.max(0, Math.floor(Math.log2(bytes) / 10));
  return `${+(bytes / 1024 ** power).toFixed(1)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

function element(tag, className, text = '') {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

// The index of the first item that `isPast` holds for.
function firstIndex(items, isPast) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isPast(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

// The items, sorted and with an `offset` and an `end`, that overlap from..to.
function overlapping(items, from, to) {
  return items.slice(firstIndex(items, item => item.end > from),
                     firstIndex(items, item => item.offset >= to));
}

class Area {
  constructor({ name, summary, start, size, blocks, functions }) {
    Object.assign(this, { name, summary, size, start: BigInt(start), blocks: [] });
    for (let i = 0, offset = -this.phase(data.blockSize); i < blocks.length; i += 2) {
      offset += blocks[i] * data.blockSize;
      this.blocks.push({ offset, end: offset + data.blockSize, count: blocks[i + 1] });
    }
    this.functions = functions.map(([offset, bytes, share, label]) =>
      ({ offset, end: offset + bytes, share, name: label, area: this }));
  }

  phase(bytes) {
    return Number(this.start % BigInt(bytes));
  }

  address(offset) {
    return (this.start + BigInt(offset)).toString(16);
  }

  // The hottest first, and those that the search found before all others.
  functionsIn(from, to) {
    const rank = item => item.share + (matches?.has(item) ? 200 : 0);
    return overlapping(this.functions, from, to).sort((a, b) => rank(b) - rank(a));
  }

  hottestBlock(from, to) {
    return overlapping(this.blocks, from, to)
      .reduce((best, block) => (best?.count >= block.count ? best : block), null);
  }
}

class Panel {
  constructor(map) {
    const root = byId('panel').content.firstElementChild.cloneNode(true);
    const part = selector => root.querySelector(selector);
    this.map = map;
    this.areas = map.areas.map(area => new Area(area));
    this.functions = this.areas.flatMap(area => area.functions);
    [this.scroller, this.sheet, this.canvas] = ['.scroller', '.sheet', 'canvas'].map(part);
    this.pen = this.canvas.getContext('2d');

    Object.assign(part('h1'), { textContent: map.title, title: map.path });
    part('.summary').textContent = map.summary;
    part('.unit').textContent = `${map.units} per block of ${formatSize(data.blockSize)}`;
    this.canvas.setAttribute('aria-label', `Heatmap of ${map.title}: ${map.summary}`);
    this.fillLegend(part('.ramp'));
    byId('panels').append(root);

    this.scroller.addEventListener('scroll', () => this.draw());
    this.canvas.addEventListener('pointermove', event => this.hover(event));
    this.canvas.addEventListener('pointerleave', () => this.hover(null));
    this.canvas.addEventListener('dblclick', event =>
      setZoom(zoom + (event.shiftKey ? 1 : -1), event.offsetY));
    this.canvas.addEventListener('wheel', event => zoomByWheel(event), { passive: false });
  }

  heat(count) {
    const { least, most } = this.map;
    return most > least ? Math.log(count / least) / Math.log(most / least) : 1;
  }

  shade(count) {
    const { length } = data.shades;
    return data.shades[Math.min(Math.floor(this.heat(count) * length), length - 1)];
  }

  fillLegend(ramp) {
    const compact = new Intl.NumberFormat('en-US', { notation: 'compact' });
    ramp.style.background = `linear-gradient(to right, ${data.shades})`;
    for (let count = 1, free = 0; count <= this.map.most; count *= 10) {
      if (this.heat(count) < free) continue;
      const tick = ramp.appendChild(element('span', '', compact.format(count)));
      tick.style.left = `${100 * this.heat(count)}%`;
      free = this.heat(count) + 0.12;
    }
  }

  // Gives each area its `top` on the sheet, its `rows`, and the offset at which they begin.
  layOut() {
    const width = this.scroller.clientWidth;
    this.left = 24 + 6.7 * Math.max(...this.areas.map(area => area.address(area.size).length));
    this.cell = Math.max(1, (width - this.left - 16) / columns());
    this.rowHeight = Math.min(Math.max(Math.round(this.cell), 2), zoom < 0 ? 30 : 12);
    this.rowBytes = cellBytes() * columns();
    this.height = 0;
    for (const area of this.areas) {
      area.origin = -area.phase(this.rowBytes);
      area.rows = Math.ceil((area.size - area.origin) / this.rowBytes);
      area.top = this.height + HEADING_HEIGHT;
      this.height = area.top + area.rows * this.rowHeight;
    }
    this.height += 12;
    this.sheet.style.height = `${Math.max(this.height, this.scroller.clientHeight)}px`;
  }

  fits() {
    return this.height <= this.scroller.clientHeight || this.areas.every(area => area.rows <= 2);
  }

  // The cell at a point of the canvas, or with `nearest` the one closest to it.
  cellAt(x, y, nearest = false) {
    const depth = y + this.scroller.scrollTop;
    const area = this.areas.findLast(each => each.top - HEADING_HEIGHT <= depth) ?? this.areas[0];
    const row = Math.floor((depth - area.top) / this.rowHeight);
    const column = Math.floor((x - this.left) / this.cell);
    const offset = area.origin + row * this.rowBytes + column * cellBytes();
    if (nearest) return { area, offset: Math.min(Math.max(offset, 0), area.size - 1) };
    const inside = column >= 0 && column < columns() && offset + cellBytes() > 0 &&
      offset < area.size;
    return inside ? { area, offset, end: offset + cellBytes() } : null;
  }

  scrollTo({ area, offset }, y) {
    const row = (offset - area.origin) / this.rowBytes;
    this.scroller.scrollTop = area.top + row * this.rowHeight - y;
  }

  // The rectangles, one for each row in sight, that cover from..to.
  * strips(area, from, to) {
    const top = area.top - this.scroller.scrollTop;
    const rowOf = offset => (offset - area.origin) / this.rowBytes;
    const [start, stop] = [rowOf(from), rowOf(to)];
    const edge = fraction => Math.round(this.left + fraction * columns() * this.cell);
    const end = Math.min(stop, (this.scroller.clientHeight - top) / this.rowHeight);
    for (let row = Math.floor(Math.max(start, -top / this.rowHeight)); row < end; row++) {
      const x = edge(Math.max(start - row, 0));
      const width = Math.max(edge(Math.min(stop - row, 1)) - x, 1);
      yield [x, Math.round(top + row * this.rowHeight), width, this.rowHeight];
    }
  }

  fill(area, from, to, colour) {
    const gap = this.rowHeight >= 6 ? 1 : 0;
    this.pen.fillStyle = colour;
    for (const [x, y, width, height] of this.strips(area, from, to))
      this.pen.fillRect(x, y, Math.max(width - gap, 1), height - gap);
  }

  outline({ area, offset, end }, colour) {
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: 2 });
    for (const [x, y, width, height] of this.strips(area, offset, end))
      this.pen.strokeRect(x - 1, y - 1, width + 1, height + 1);
  }

  write(text, x, y, { colour = theme('faint'), font = `11px ${theme('mono')}`, align = 'left' }) {
    Object.assign(this.pen, { fillStyle: colour, font, textAlign: align, textBaseline: 'middle' });
    this.pen.fillText(text, x, y);
    return x + this.pen.measureText(text).width;
  }

  drawLabels(area, firstRow, endRow) {
    const top = area.top - this.scroller.scrollTop;
    const font = '12px system-ui, sans-serif';
    const x = this.write(area.name, this.left, top - 10,
                         { colour: theme('ink'), font: `600 ${font}` });
    this.write(area.summary, x + 10, top - 10, { font });
    const step = 2 ** Math.ceil(Math.log2(Math.max(28 / this.rowHeight, 1)));
    for (let row = firstRow - firstRow % step; row < endRow; row += step)
      this.write(area.address(area.origin + row * this.rowBytes), this.left - 8,
                 top + row * this.rowHeight + Math.max(this.rowHeight / 2, 4), { align: 'right' });
  }

  // A cell of several blocks takes the colour of the hottest, so one scale serves every zoom.
  drawCells(area, from, to) {
    const bytes = cellBytes();
    const hottest = new Map();
    for (const { offset, count } of overlapping(area.blocks, from, to)) {
      const cell = offset - (offset - area.origin) % bytes;
      hottest.set(cell, Math.max(count, hottest.get(cell) ?? 0));
    }
    for (const [cell, count] of hottest) {
      const found = !matches ||
        overlapping(area.functions, cell, cell + bytes).some(item => matches.has(item));
      this.pen.globalAlpha = found ? 1 : 0.14;
      this.fill(area, cell, cell + bytes, this.shade(count));
    }
    this.pen.globalAlpha = 1;
  }

  // Close up there is room to show where each function starts, and its name.
  drawNames(area, from, to) {
    for (const item of overlapping(area.functions, from, to)) {
      const strips = [...this.strips(area, item.offset, item.end)];
      if (!strips.length) continue;
      this.pen.fillStyle = theme('ink');
      if (item.offset >= from) this.pen.fillRect(strips[0][0], strips[0][1], 1, this.rowHeight - 1);
      const [x, y, width] = strips.find(strip => strip[2] > 100) ?? strips[0];
      const room = Math.floor((width - 10) / 6.7);
      if (room < 5) continue;
      const name = item.name.length > room ? `\u2026${item.name.slice(1 - room)}` : item.name;
      this.pen.fillStyle = `${theme('paper')}c0`;
      this.pen.fillRect(x + 2, y + 1, name.length * 6.7 + 5, 14);
      this.write(name, x + 4, y + 8.5, { colour: theme(item.share ? 'ink' : 'faint') });
    }
  }

  drawArea(area) {
    const rowAt = y => (y + this.scroller.scrollTop - area.top) / this.rowHeight;
    const firstRow = Math.max(Math.floor(rowAt(0)), 0);
    const endRow = Math.min(Math.ceil(rowAt(this.scroller.clientHeight)), area.rows);
    const [from, to] = [firstRow, endRow].map(row => area.origin + row * this.rowBytes);
    const bytes = cellBytes();
    this.drawLabels(area, firstRow, endRow);
    if (firstRow >= endRow) return;
    const start = -area.phase(bytes);
    this.fill(area, start, start + Math.ceil((area.size - start) / bytes) * bytes, theme('ground'));
    for (const item of matches ? overlapping(area.functions, from, to) : [])
      if (matches.has(item)) this.fill(area, item.offset, item.end, `${theme('accent')}50`);
    this.drawCells(area, from, to);
    if (this.rowHeight >= 20) this.drawNames(area, from, to);
  }

  draw() {
    const { clientWidth: width, clientHeight: height } = this.scroller;
    const density = devicePixelRatio;
    Object.assign(this.canvas, { width: width * density, height: height * density });
    Object.assign(this.canvas.style, { width: `${width}px`, height: `${height}px` });
    this.pen.scale(density, density);
    this.hover(null);
    this.areas.forEach(area => this.drawArea(area));
    for (const item of this.functions)
      if (item.name === chosen) this.outline(item, theme('accent'));
  }

  describeCount(block) {
    if (!block) return 'never seen to run';
    const unit = block.count === 1 ? this.map.unit : this.map.units;
    return `${formatCount(block.count)} ${unit}${zoom > 0 ? ' in the hottest block' : ''}`;
  }

  describe({ area, offset, end }) {
    const block = area.hottestBlock(offset, end);
    const [first, ...others] = area.functionsIn(block?.offset ?? offset, block?.end ?? end);
    const place = `0x${area.address(Math.max(block?.offset ?? offset, 0))} in ${area.name}`;
    const lines = [element('div', 'count', this.describeCount(block)),
                   element('div', 'detail', place)];
    if (!first) return lines;
    lines.unshift(element('div', 'function', first.name));
    lines.push(element('div', 'detail', `function: ${formatSize(first.end - first.offset)}, ` +
                                        `${formatShare(first.share)} of the execution`));
    if (others.length) {
      const more = others.length > 2 ? ` and ${others.length - 2} more` : '';
      const names = others.slice(0, 2).map(item => item.name).join(', ');
      lines.push(element('div', 'detail', `also here: ${names}${more}`));
    }
    return lines;
  }

  // The ring is an element, so that a large map is not drawn again with every move.
  hover(event) {
    const [tip, ring] = [byId('tip'), byId('ring')];
    const cell = event && this.cellAt(event.offsetX, event.offsetY);
    const [strip] = cell ? this.strips(cell.area, cell.offset, cell.end) : [];
    tip.hidden = ring.hidden = !strip;
    if (!strip) return;
    const [[x, y, width, height], box] = [strip, this.canvas.getBoundingClientRect()];
    Object.assign(ring.style, { left: `${box.x + x}px`, top: `${box.y + y}px`,
                                width: `${width}px`, height: `${height}px` });
    tip.replaceChildren(...this.describe(cell));
    const above = event.clientY + tip.offsetHeight + 24 > innerHeight;
    tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 8)}px`;
    tip.style.top = `${event.clientY + (above ? -tip.offsetHeight - 12 : 16)}px`;
  }
}

const panels = data.maps.map(map => new Panel(map));
let widestZoom = 0;

// The smallest cells with which everything is in sight.
function findWidestZoom() {
  const current = zoom;
  for (zoom = closestZoom; ; zoom++) {
    panels.forEach(panel => panel.layOut());
    if (panels.every(panel => panel.fits())) break;
  }
  [widestZoom, zoom] = [zoom, current];
}

// Keeps what is at height `y` of each map in its place.
function setZoom(level, y = panels[0].scroller.clientHeight / 2) {
  const anchors = panels.map(panel => panel.cellAt(panel.left, y, true));
  zoom = Math.min(Math.max(level, closestZoom), widestZoom);
  panels.forEach((panel, index) => {
    panel.layOut();
    panel.scrollTo(anchors[index], y);
    panel.draw();
  });
  byId('zoom-in').disabled = zoom === closestZoom;
  byId('zoom-out').disabled = byId('zoom-fit').disabled = zoom === widestZoom;
  byId('cell-size').textContent = `${formatSize(cellBytes())} a cell`;
}

let wheelTravel = 0;

function zoomByWheel(event) {
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  wheelTravel += event.deltaY;
  if (Math.abs(wheelTravel) < 50) return;
  setZoom(zoom + Math.sign(wheelTravel), event.offsetY);
  wheelTravel = 0;
}

// One entry for each name, such as all of a template's copies, with its share of each map.
function listEntries() {
  const entries = new Map();
  panels.forEach((panel, index) => {
    for (const { name, share } of panel.functions) {
      if (!entries.has(name)) entries.set(name, { name, shares: panels.map(() => 0), copies: 0 });
      entries.get(name).shares[index] += share;
      entries.get(name).copies += index === 0;
    }
  });
  return [...entries.values()].sort((a, b) => Math.max(...b.shares) - Math.max(...a.shares));
}

const entries = listEntries();

function choose(name, button) {
  chosen = name;
  document.querySelector('.chosen')?.classList.remove('chosen');
  button.classList.add('chosen');
  setZoom(Math.min(zoom, -1));
  for (const panel of panels) {
    const [item] = panel.functions.filter(each => each.name === name)
      .sort((a, b) => b.share - a.share);
    if (item) panel.scrollTo(item, panel.scroller.clientHeight / 3);
    panel.draw();
  }
}

function listItem({ name, shares, copies }) {
  const item = element('li', '');
  const button = item.appendChild(element('button', ''));
  button.title = name;
  button.append(...shares.map(share => element('span', 'share', formatShare(share))));
  button.appendChild(element('span', 'name')).append(element('bdi', '', name));
  if (copies > 1) button.append(element('span', 'copies', `\u00d7${copies}`));
  button.addEventListener('click', () => choose(name, button));
  return item;
}

function testFor(query) {
  if (!/^0x[0-9a-f]+$/.test(query)) return item => item.name.toLowerCase().includes(query);
  return item => {
    const offset = Number(BigInt(query) - item.area.start);
    return offset >= item.offset && offset < item.end;
  };
}

function describeFound(count, found) {
  if (!count) return 'No function matches';
  const shares = found.map(items => formatShare(items.reduce((sum, item) => sum + item.share, 0)));
  return `${formatCount(count)} function${count === 1 ? '' : 's'}, ` +
    `${shares.join(' then ')} of the execution`;
}

function search() {
  const query = byId('search').value.trim().toLowerCase();
  const test = query ? testFor(query) : item => item.share > 0;
  const found = panels.map(panel => panel.functions.filter(test));
  const names = new Set(found.flat().map(item => item.name));
  const listed = entries.filter(entry => names.has(entry.name)).slice(0, LISTED);
  matches = query ? new Set(found.flat()) : null;
  chosen = null;
  byId('functions').replaceChildren(...listed.map(listItem));
  byId('found').textContent = query ? describeFound(names.size, found)
    : !names.size ? 'No functions are known'
    : `Hottest functions${panels.length > 1 ? ', before and after' : ''}`;
  panels.forEach(panel => panel.draw());
}

function pressKey(event) {
  const box = byId('search');
  const inBox = event.target === box;
  const action = inBox ? { Enter: () => byId('functions').querySelector('button')?.click() } : {
    '+': () => setZoom(zoom - 1),
    '=': () => setZoom(zoom - 1),
    '-': () => setZoom(zoom + 1),
    '0': () => setZoom(widestZoom),
    '/': () => box.focus(),
    Escape: () => { box.value = ''; search(); },
  };
  if (!action[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action[event.key]();
}

function resize() {
  const wasWidest = zoom === widestZoom;
  findWidestZoom();
  panels.forEach(panel => panel.layOut());
  setZoom(wasWidest ? widestZoom : zoom, 0);
}

document.title = `${data.maps.map(map => map.title).join(', ')} - code heatmap`;
byId('zoom-in').addEventListener('click', () => setZoom(zoom - 1));
byId('zoom-out').addEventListener('click', () => setZoom(zoom + 1));
byId('zoom-fit').addEventListener('click', () => setZoom(widestZoom));
byId('search').addEventListener('input', search);
addEventListener('keydown', pressKey);
addEventListener('resize', resize);
resize();
search();
