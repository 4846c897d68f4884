// Search and zoom for the SVG. Where scripts do not run, neither is offered.
'use strict';

const svg = document.documentElement;
const whole = svg.getAttribute('viewBox');
const { width, height } = svg.viewBox.baseVal;
const ZOOM = 3;
const INVITATION = 'Search (or click the map to zoom)';

const control = svg.appendChild(document.createElementNS(svg.namespaceURI, 'text'));
control.setAttribute('class', 'control');
control.setAttribute('x', width - 20);
control.setAttribute('y', 34);
control.textContent = INVITATION;

control.addEventListener('click', event => {
  event.stopPropagation();
  const wanted = (prompt('Functions whose names contain:') ?? '').toLowerCase();
  let found = 0;
  for (const title of svg.querySelectorAll('rect > title')) {
    const names = [...title.parentNode.children].map(child => child.textContent.split('\n')[0]);
    const matches = names.some(name => name.toLowerCase().includes(wanted));
    title.parentNode.classList.toggle('dim', !matches);
    found += matches;
  }
  control.textContent = wanted ? `Search: ${found} block${found === 1 ? '' : 's'}` : INVITATION;
});

svg.addEventListener('click', event => {
  const point = new DOMPoint(event.clientX, event.clientY)
    .matrixTransform(svg.getScreenCTM().inverse());
  const kept = 1 - 1 / ZOOM;
  const close = [point.x * kept, point.y * kept, width / ZOOM, height / ZOOM].join(' ');
  svg.setAttribute('viewBox', svg.getAttribute('viewBox') === whole ? close : whole);
});
