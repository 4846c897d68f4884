// Zoom, search and the list of functions.

const LISTED = 200;

let widestZoom = 0;

// The smallest cells with which everything is in sight.
function findWidestZoom() {
  const current = zoom;
  panels.forEach(panel => { panel.pin = null; });
  for (zoom = closestZoom; ; zoom++) {
    panels.forEach(panel => panel.layOut());
    if (panels.every(panel => panel.fits())) break;
  }
  [widestZoom, zoom] = [zoom, current];
}

// What a zoom keeps in its place: the cell under the pointer, the cursor, or the middle row.
function anchorOf(panel, event) {
  const cell = event?.target === panel.canvas && panel.cellAt(event.offsetX, event.offsetY);
  const hasCursor = panel.cursor && panel.shows(panel.cursor);
  const y = event?.offsetY ?? panel.scroller.clientHeight / 2;
  if (cell) {
    const holdsCursor = hasCursor && panel.cursor.area === cell.area &&
      panel.cellOf(panel.cursor).offset === cell.offset;
    panel.cursor = holdsCursor ? panel.cursor : placeOf(panel, cell);
    return { ...panel.cursor, x: event.offsetX, y };
  }
  if (hasCursor) return { ...panel.cursor, ...panel.pointOf(panel.cursor) };
  return { ...panel.cellAt(panel.left, y, true), y };
}

function setZoom(level, event) {
  const anchors = panels.map(panel => anchorOf(panel, event));
  zoom = Math.min(Math.max(level, closestZoom), widestZoom);
  panels.forEach((panel, index) => {
    panel.pin = 'x' in anchors[index] && zoom < widestZoom ? anchors[index] : null;
    panel.layOut();
    panel.scrollTo(anchors[index], anchors[index].y);
  });
  redraw();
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
  setZoom(zoom + Math.sign(wheelTravel), event);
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

// Comes close, and puts each map's cursor on its place, if it has one.
function goTo(places) {
  panels.forEach(panel => { panel.cursor = null; });
  setZoom(Math.min(zoom, -1));
  panels.forEach((panel, index) => {
    const place = places[index];
    panel.cursor = place && { area: place.area, offset: Math.max(place.offset, 0) };
    if (place) panel.scrollTo(panel.cursor, panel.scroller.clientHeight / 3);
  });
  redraw();
}

// The block in which a function of that name ran most, or else where one starts.
function hottestPlaceOf(panel, name) {
  const copies = panel.functions.filter(item => item.name === name);
  const places = copies.flatMap(item => item.area.blocksIn(item).map(block =>
    ({ ...block, offset: Math.max(block.offset, item.offset), count: ownCount(item, block) })));
  return best(places.filter(place => place.count), place => place.count) ?? copies[0];
}

function choose({ name, shares }, button) {
  const places = panels.map(panel => hottestPlaceOf(panel, name));
  const counts = panels.map((panel, index) => describeCount(panel, places[index]?.count));
  chosen = name;
  document.querySelector('.chosen')?.classList.remove('chosen');
  button.classList.add('chosen');
  panels.forEach(panel => { panel.mark = null; });
  byId('found').textContent = `${name}: ${shares.map(formatShare).join(' then ')} of the ` +
    `execution; ${counts.join(' then ')}${shares.some(Boolean) ? ' in its hottest block' : ''}`;
  goTo(places);
}

function listItem(entry) {
  const item = element('li', '');
  const button = item.appendChild(element('button', ''));
  button.title = entry.name;
  button.append(...entry.shares.map(share => element('span', 'share', formatShare(share))));
  button.appendChild(element('span', 'name')).append(element('bdi', '', entry.name));
  if (entry.copies > 1) {
    button.append(element('span', 'copies', `${formatCount(entry.copies)} copies`));
    button.title += `\n${formatCount(entry.copies)} functions have this name, and are added up`;
  }
  button.addEventListener('click', () => choose(entry, button));
  return item;
}

// Without its 0x, a word such as "face" is rather a name, if there is one.
function placesOfAddress(query) {
  const [, prefix, digits] = /^(0x)?([0-9a-f]+)$/.exec(query) ?? [];
  const isName = ({ name }) => (/\d/.test(query) ? name.toLowerCase() === query
                                                 : name.toLowerCase().includes(query));
  if (!digits || (!prefix && entries.some(isName))) return null;
  const places = panels.map(panel => panel.areas
    .map(area => ({ area, offset: Number(BigInt(`0x${digits}`) - area.start) }))
    .find(({ area, offset }) => offset >= 0 && offset < area.size));
  return prefix || places.some(Boolean) ? places : null;
}

function describeAddress(places) {
  if (!places.some(Boolean)) return 'No code is drawn at that address';
  const { area, offset } = places.find(Boolean);
  const counts = panels.map(panel => (!panel.mark ? 'no code'
    : describeCount(panel, panel.mark.area.blocksIn(panel.mark)[0]?.count)));
  return `The block of 0x${area.address(offset)}: ${counts.join(' then ')}`;
}

function describeFound(count, found) {
  if (!count) return 'No function matches';
  const shares = found.map(items => formatShare(items.reduce((sum, item) => sum + item.share, 0)));
  return `${formatCount(count)} function${count === 1 ? '' : 's'}, ` +
    `${shares.join(' then ')} of the execution`;
}

function describeHottest(count) {
  if (!count) return 'No functions are known';
  return `Hottest functions${panels.length > 1 ? ', before and after' : ''}`;
}

// The very name comes first, then one that differs in case, then one that ends in ::name.
function closeness(name, typed) {
  const [lower, query] = [name.toLowerCase(), typed.toLowerCase()];
  return name === typed ? 3 : lower === query ? 2 : +lower.endsWith(`::${query}`);
}

function search() {
  const typed = byId('search').value.trim();
  const query = typed.toLowerCase();
  const places = placesOfAddress(query);
  const found = panels.map((panel, index) => {
    const place = places?.[index];
    panel.mark = place && place.area.around(place.offset, data.blockSize);
    if (places) return place?.area.functionsIn(place.area.around(place.offset, 1)) ?? [];
    return panel.functions.filter(item => (query ? item.name.toLowerCase().includes(query)
                                                 : item.share > 0));
  });
  const names = new Set(found.flat().map(item => item.name));
  const listed = entries.filter(entry => names.has(entry.name))
    .sort((a, b) => closeness(b.name, typed) - closeness(a.name, typed)).slice(0, LISTED);
  matches = query ? new Set(found.flat()) : null;
  chosen = null;
  byId('functions').replaceChildren(...listed.map(listItem));
  byId('found').textContent = places ? describeAddress(places)
    : query ? describeFound(names.size, found) : describeHottest(names.size);
  byId('more').hidden = names.size <= LISTED;
  byId('more').textContent = `${LISTED} of ${formatCount(names.size)} listed; search for others`;
  redraw();
}

function goToFound() {
  const places = placesOfAddress(byId('search').value.trim().toLowerCase());
  const button = byId('functions').querySelector('button');
  if (places?.some(Boolean)) goTo(places);
  else if (button) button.click();
  else return;
  panels.findLast(panel => panel.cursor)?.scroller.focus();
}

function pressKey(event) {
  const box = byId('search');
  const inBox = event.target === box;
  const action = inBox ? { Enter: goToFound } : {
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
  panels.forEach(panel => panel.fillLegend());
  findWidestZoom();
  panels.forEach(panel => panel.layOut());
  setZoom(wasWidest ? widestZoom : zoom);
}

function describeChange(before, after) {
  const change = key => {
    const percent = Math.round(100 * (after[key] / before[key] - 1));
    return percent ? `${Math.abs(percent)}% ${percent < 0 ? 'less' : 'more'}` : 'the same';
  };
  return `99% of the execution went from ${formatSize(before.hotBytes)} to ` +
    `${formatSize(after.hotBytes)} (${change('hotBytes')}), and from ` +
    `${formatCount(before.hotPages)} to ${formatCount(after.hotPages)} ` +
    `page${after.hotPages === 1 ? '' : 's'} (${change('hotPages').replace('less', 'fewer')})`;
}

if (panels.length > 1 && data.maps.every(map => map.hotBytes))
  Object.assign(byId('change'), { hidden: false, textContent: describeChange(...data.maps) });
for (const { canvas } of panels) {
  canvas.addEventListener('dblclick', event => setZoom(zoom + (event.shiftKey ? 1 : -1), event));
  canvas.addEventListener('wheel', zoomByWheel, { passive: false });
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
