// One map: where its cells lie, and how they are drawn.

const HEADING_HEIGHT = 28;
const FEWEST_COLUMNS = 16;
const TICK_SPACING = 36;

// At zoom 0 a cell is one block. Each step up joins two cells; each step down halves the row.
let zoom = 0;
const closestZoom = -Math.max(0, Math.floor(Math.log2(data.lineSize / FEWEST_COLUMNS)));
const cellBytes = () => data.blockSize * 2 ** Math.max(zoom, 0);
const columns = () => Math.ceil(data.lineSize / 2 ** Math.max(-zoom, 0));

let matches = null; // the functions that the search found, or null with no search
let chosen = null; // the name of the function that is outlined

class Panel {
  cursor = null; // {area, offset}: the byte whose cell the keys are on
  mark = null; // the block of the address that was searched for
  pin = null; // {area, offset, x}: the rows are shifted to keep this byte there

  constructor(map) {
    const root = byId('panel').content.firstElementChild.cloneNode(true);
    const part = selector => root.querySelector(selector);
    this.map = map;
    this.areas = map.areas.map(area => new Area(area));
    this.functions = this.areas.flatMap(area => area.functions);
    [this.ramp, this.scroller, this.sheet, this.canvas] =
      ['.ramp', '.scroller', '.sheet', 'canvas'].map(part);
    this.pen = this.canvas.getContext('2d');

    Object.assign(part('h1'), { textContent: map.title, title: map.path });
    part('.summary').textContent = map.summary;
    part('.unit').textContent = `${map.units} per block of ${formatSize(data.blockSize)}`;
    this.scroller.setAttribute('aria-label', `Heatmap of ${map.title}: ${map.summary}`);
    this.ramp.style.background = `linear-gradient(to right, ${data.shades})`;
    byId('panels').append(root);
  }

  heat(count) {
    const { least, most } = this.map;
    return most > least ? Math.log(count / least) / Math.log(most / least) : 1;
  }

  shade(count) {
    const { length } = data.shades;
    return data.shades[Math.min(Math.floor(this.heat(count) * length), length - 1)];
  }

  fillLegend() {
    const compact = new Intl.NumberFormat('en-US', { notation: 'compact' });
    this.ramp.replaceChildren();
    for (let count = 1, free = 0; count <= this.map.most; count *= 10) {
      if (this.heat(count) < free) continue;
      const tick = this.ramp.appendChild(element('span', '', compact.format(count)));
      tick.style.left = `${100 * this.heat(count)}%`;
      free = this.heat(count) + TICK_SPACING / this.ramp.clientWidth;
    }
  }

  // Rows start at multiples of their size, unless that would move the pinned byte sideways.
  originOf(area) {
    if (this.pin?.area !== area) return -area.phase(this.rowBytes);
    const column = Math.min(Math.max(this.columnAt(this.pin.x), 0), columns() - 1);
    const rowStart = area.around(this.pin.offset, cellBytes()).offset - column * cellBytes();
    return rowStart - Math.ceil(rowStart / this.rowBytes) * this.rowBytes;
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
      area.origin = this.originOf(area);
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

  columnAt(x) {
    return Math.floor((x - this.left) / this.cell);
  }

  // The cell at a point of the canvas, or with `nearest` the one closest to it.
  cellAt(x, y, nearest = false) {
    const depth = y + this.scroller.scrollTop;
    const area = this.areas.findLast(each => each.top - HEADING_HEIGHT <= depth) ?? this.areas[0];
    const row = Math.floor((depth - area.top) / this.rowHeight);
    const column = this.columnAt(x);
    const offset = area.origin + row * this.rowBytes + column * cellBytes();
    if (nearest) return { area, offset: Math.min(Math.max(offset, 0), area.size - 1) };
    const inside = column >= 0 && column < columns() && offset + cellBytes() > 0 &&
      offset < area.size;
    return inside ? { area, offset, end: offset + cellBytes() } : null;
  }

  cellOf({ area, offset }) {
    return area.around(offset, cellBytes());
  }

  // The middle of a byte's cell on the canvas, in sight or not.
  pointOf({ area, offset }) {
    const cells = Math.floor((offset - area.origin) / cellBytes());
    const [row, column] = [Math.floor(cells / columns()), cells % columns()];
    return { x: this.left + (column + 0.5) * this.cell,
             y: area.top + (row + 0.5) * this.rowHeight - this.scroller.scrollTop };
  }

  shows(place) {
    const { y } = this.pointOf(place);
    return y >= 0 && y <= this.scroller.clientHeight;
  }

  scrollTo(place, y) {
    this.scroller.scrollTop += this.pointOf(place).y - y;
  }

  // Whether a block is what the search asks for: its address, or one in which a function ran.
  isFound(block) {
    if (this.mark) return block.area === this.mark.area && block.offset === this.mark.offset;
    return !matches ||
      block.area.functionsIn(block).some(item => matches.has(item) && ownCount(item, block));
  }

  // A cell of several blocks stands for the hottest that was found, or else the hottest of all.
  blockOf(cell) {
    const blocks = cell.area.blocksIn(cell);
    const found = blocks.filter(block => this.isFound(block));
    return best(found.length ? found : blocks, block => block.count);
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

  drawCells(area, from, to) {
    let done = -Infinity;
    for (const { offset } of overlapping(area.blocks, from, to)) {
      if (offset < done) continue;
      const cell = this.cellOf({ area, offset });
      const block = this.blockOf(cell);
      this.pen.globalAlpha = this.isFound(block) ? 1 : 0.14;
      this.fill(area, cell.offset, cell.end, this.shade(block.count));
      done = cell.end;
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
    for (const item of matches && !this.mark ? overlapping(area.functions, from, to) : [])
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
    this.areas.forEach(area => this.drawArea(area));
    for (const item of this.functions)
      if (item.name === chosen) this.outline(item, theme('accent'));
    if (this.mark) this.outline(this.cellOf(this.mark), theme('accent'));
    if (this.cursor) this.outline(this.cellOf(this.cursor), theme('ink'));
  }
}

const panels = data.maps.map(map => new Panel(map));
