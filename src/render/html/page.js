// What the other scripts share. Text from a trace only ever reaches the page as a text node.
'use strict';

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function dataOf(figure) { return JSON.parse(figure.querySelector('script').textContent); }

const scales = {
  time: [[1, ' ns'], [1e3, ' us'], [1e6, ' ms'], [1e9, ' s']],
  bytes: [[1, ' B'], [1e3, ' kB'], [1e6, ' MB'], [1e9, ' GB'], [1e12, ' TB']],
  number: [[1, ''], [1e6, ' M'], [1e9, ' G'], [1e12, ' T'], [1e15, ' P']],
};

// With three digits, or as many as tell it from a value that is `step` away.
function readable(value, unit, step = Infinity) {
  const [size, name] =
      scales[unit].findLast(([size]) => size <= Math.abs(value)) ?? scales[unit][0];
  const digits = Math.floor(Math.log10(Math.abs(value))) - Math.floor(Math.log10(step)) + 1;
  const least = unit === 'number' ? 4 : 3;
  return Number((value / size).toPrecision(digits > least ? Math.min(digits, 17) : least)) + name;
}

// Round values from `low` to `high`: at most `count` and one.
function ticksOf(low, high, count, leastStep = 0) {
  const rough = Math.max((high - low) / count, leastStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  return {step, values: Array.from({length}, (_, i) => (first + i) * step)};
}

const tip = add(document.body, 'div', {className: 'tip', hidden: true});

// With no text, it hides.
function showTip(event, text) {
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  tip.style.left = 0;  // to measure it unsqueezed
  const below = event.clientY + 16;
  tip.style.left =
      `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 24))}px`;
  tip.style.top =
      `${below + tip.offsetHeight < innerHeight ? below : below - 28 - tip.offsetHeight}px`;
}

function addLegend(figure, entries) {
  const legend = add(figure, 'div', {className: 'legend'});
  for (const [name, colour] of entries) {
    const entry = add(legend, 'span');
    add(entry, 'i').style.background = colour;
    entry.append(name);
  }
}

document.querySelectorAll(document.querySelector('.major') ? '.major' : 'h2')
    .forEach((title, index) => {
      title.id = `section-${index + 1}`;
      add(document.querySelector('nav'), 'a',
          {href: `#${title.id}`, textContent: title.textContent.split(/[:(]/)[0]});
    });

// Pointing at a rank's core or device shows all that it has.
for (const figure of document.querySelectorAll('.boxes')) {
  const ranksOf = (part) => part?.dataset.ranks?.split(' ') ?? [];
  figure.onpointerover = ({target}) => {
    const chosen = ranksOf(target.closest('.part'));
    for (const part of figure.querySelectorAll('.part')) {
      part.classList.toggle(
          'dim', chosen.length > 0 && !ranksOf(part).some((rank) => chosen.includes(rank)));
    }
  };
}
