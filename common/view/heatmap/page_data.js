// The page's data. Names come from the binary, so they only go into textContent or a canvas.
//
// The data: {blockSize, lineSize, shades, maps}
// A map:    {title, path, summary, unit, units, least, most, hotBytes, hotPages, areas}
// An area:  {name, summary, start, size, blocks, functions}
//   blocks:    pairs of the distance from the block before and a count
//   functions: [offset, size, percent, name, own count in its first block, in its last], by offset
// Addresses can pass 2^53, so all positions are offsets from the start of their area.
'use strict';

const byId = id => document.getElementById(id);
const data = JSON.parse(byId('data').textContent);
const style = getComputedStyle(document.documentElement);
const theme = name => style.getPropertyValue(`--${name}`);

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
      this.blocks.push({ offset, end: offset + data.blockSize, count: blocks[i + 1], area: this });
    }
    this.functions = functions.map(([offset, bytes, share, label, first = 0, last = 0]) =>
      ({ offset, end: offset + bytes, share, name: label, first, last, area: this }));
  }

  phase(bytes) {
    return Number(this.start % BigInt(bytes));
  }

  address(offset) {
    const address = this.start + BigInt(offset);
    return address < 0 ? '' : address.toString(16); // a shifted row can start below 0
  }

  // The aligned stretch of so many bytes that holds an offset.
  around(offset, bytes) {
    const start = offset - (offset + this.phase(bytes)) % bytes;
    return { area: this, offset: start, end: start + bytes };
  }

  blocksIn({ offset, end }) {
    return overlapping(this.blocks, offset, end);
  }

  functionsIn({ offset, end }) {
    return overlapping(this.functions, offset, end);
  }
}

// How much of a block's count is the function's. Only its first and last block can be shared.
function ownCount(item, block) {
  if (block.offset <= item.offset) return item.first;
  return block.end >= item.end ? item.last : block.count;
}

// The first of the items with the highest score, or undefined.
function best(items, score) {
  return items.reduce((top, item) => (score(item) > score(top) ? item : top), items[0]);
}
