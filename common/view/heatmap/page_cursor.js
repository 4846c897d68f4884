// Reading a cell, with the pointer or with the cursor that keys and taps move.

const NAMED = 2;

function describeCount({ map }, count) {
  if (!count) return 'never seen to run';
  return `${formatCount(count)} ${count === 1 ? map.unit : map.units}`;
}

function nameSome(label, items) {
  const more = items.length > NAMED ? ` and ${items.length - NAMED} more` : '';
  const names = items.slice(0, NAMED).map(item => item.name).join(', ');
  return items.length ? [element('div', 'detail', `${label}: ${names}${more}`)] : [];
}

// A block that ran is headed by a function that ran in it; of several, the one that is wanted.
function describe(panel, cell) {
  const { area } = cell;
  const block = panel.blockOf(cell);
  const own = item => (block ? ownCount(item, block) : 0);
  const wanted = item => (item.name === chosen ? 2 : +!!matches?.has(item));
  const here = area.functionsIn(block ?? cell)
    .sort((a, b) => wanted(b) - wanted(a) || own(b) - own(a));
  const [head, ...others] = block ? here.filter(own) : here;
  let count = describeCount(panel, block?.count);
  if (block && zoom > 0) count += ' in the hottest block';
  if (block && head && own(head) < block.count)
    count += `, ${formatCount(own(head))} of them its own`;
  const place = `0x${area.address(Math.max((block ?? cell).offset, 0))} in ${area.name}`;
  const lines = [element('div', 'count', count), element('div', 'detail', place)];
  if (head) {
    lines.unshift(element('div', 'function', head.name));
    lines.push(element('div', 'detail', `function: ${formatSize(head.end - head.offset)}, ` +
                                        `${formatShare(head.share)} of the execution`));
  }
  return [...lines, ...nameSome(block ? 'also ran here' : 'also here', others),
          ...nameSome('did not run here', block ? here.filter(item => !own(item)) : [])];
}

// The ring is an element, so that a large map is not drawn again with every move.
function showTip(panel, cell) {
  const [tip, ring] = [byId('tip'), byId('ring')];
  const [strip] = cell ? panel.strips(cell.area, cell.offset, cell.end) : [];
  tip.hidden = ring.hidden = !strip;
  if (!strip) return;
  const box = panel.canvas.getBoundingClientRect();
  const [x, y, width, height] = [box.x + strip[0], box.y + strip[1], strip[2], strip[3]];
  Object.assign(ring.style, { left: `${x}px`, top: `${y}px`,
                              width: `${width}px`, height: `${height}px` });
  tip.replaceChildren(...describe(panel, cell));
  const above = y + height + tip.offsetHeight + 24 > innerHeight;
  const rightmost = document.documentElement.clientWidth - tip.offsetWidth - 8;
  tip.style.left = `${Math.max(Math.min(x + width + 10, rightmost), 0)}px`;
  tip.style.top = `${above ? y - tip.offsetHeight - 10 : y + height + 14}px`;
}

function showCursorTip() {
  const panel = panels.find(each => each.scroller === document.activeElement);
  showTip(panel, panel?.cursor && panel.cellOf(panel.cursor));
}

function redraw() {
  panels.forEach(panel => panel.draw());
  showCursorTip();
}

// The byte that a cell stands for, which is the one to keep in place when the cell is divided.
function placeOf(panel, cell) {
  return { area: cell.area, offset: Math.max((panel.blockOf(cell) ?? cell).offset, 0) };
}

function moveCursor(panel, place) {
  const { y } = panel.pointOf(place);
  const margin = Math.min(2 * HEADING_HEIGHT, panel.scroller.clientHeight / 2);
  panel.cursor = place;
  panel.scrollTo(place, Math.min(Math.max(y, margin), panel.scroller.clientHeight - margin));
  redraw();
}

// So many bytes on from the cursor, or else the nearest end of the next area that way.
function placeAfterStep(panel, bytes) {
  const { area, offset } = panel.cellOf(panel.cursor);
  const target = offset + bytes;
  if (target + cellBytes() > 0 && target < area.size)
    return placeOf(panel, { area, offset: target, end: target + cellBytes() });
  const next = panel.areas[panel.areas.indexOf(area) + Math.sign(bytes)];
  const atStart = next ? bytes > 0 : bytes < 0;
  return { area: next ?? area, offset: atStart ? 0 : (next ?? area).size - 1 };
}

// The nearest cell that way in which something ran that the search, if any, has found.
function placeOfNextHeat(panel, way) {
  const cell = panel.cellOf(panel.cursor);
  const rank = place => panel.areas.indexOf(place.area);
  const isBeyond = block => way * (rank(block) - rank(cell) ||
                                   (block.offset >= cell.end) - (block.end <= cell.offset)) > 0;
  const next = panel.areas.flatMap(area => area.blocks)
    .filter(block => isBeyond(block) && panel.isFound(block)).at(way > 0 ? 0 : -1);
  return next ? placeOf(panel, panel.cellOf(next)) : panel.cursor;
}

function pressCursorKey(panel, event) {
  const page = Math.max(Math.floor(panel.scroller.clientHeight / panel.rowHeight) - 1, 1);
  const last = panel.areas.at(-1);
  const find = {
    ArrowLeft: () => placeAfterStep(panel, -cellBytes()),
    ArrowRight: () => placeAfterStep(panel, cellBytes()),
    ArrowUp: () => placeAfterStep(panel, -panel.rowBytes),
    ArrowDown: () => placeAfterStep(panel, panel.rowBytes),
    PageUp: () => placeAfterStep(panel, -page * panel.rowBytes),
    PageDown: () => placeAfterStep(panel, page * panel.rowBytes),
    Home: () => ({ area: panel.areas[0], offset: 0 }),
    End: () => ({ area: last, offset: last.size - 1 }),
    n: () => placeOfNextHeat(panel, 1),
    p: () => placeOfNextHeat(panel, -1),
  }[event.key];
  if (!find || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  moveCursor(panel, find());
}

// It must not scroll, since a click that gives the focus is still to land.
function startCursor(panel) {
  if (panel.cursor && panel.shows(panel.cursor)) return;
  const inSight = panel.areas.flatMap(area => area.blocks).filter(block => panel.shows(block));
  const { area, offset } = best(inSight, block => block.count) ??
    panel.cellAt(panel.left, panel.scroller.clientHeight / 2, true);
  panel.cursor = { area, offset: Math.max(offset, 0) };
}

for (const panel of panels) {
  const { scroller, canvas } = panel;
  const cellUnder = event => panel.cellAt(event.offsetX, event.offsetY);
  scroller.addEventListener('scroll', () => { panel.draw(); showCursorTip(); });
  scroller.addEventListener('focus', () => { startCursor(panel); redraw(); });
  scroller.addEventListener('blur', showCursorTip);
  scroller.addEventListener('keydown', event => pressCursorKey(panel, event));
  canvas.addEventListener('pointermove', event => showTip(panel, cellUnder(event)));
  canvas.addEventListener('pointerleave', showCursorTip);
  canvas.addEventListener('click', event => {
    if (cellUnder(event)) panel.cursor = placeOf(panel, cellUnder(event));
    scroller.focus({ preventScroll: true });
    redraw();
  });
}
addEventListener('scroll', showCursorTip);
