// Dots and lines on two axes.

function addShape(parent, tag, attributes, text = '') {
  const shape = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  shape.textContent = text;
  return parent.appendChild(shape);
}

// Long names lose the start that they all share, and then their ends.
function shortNames(names) {
  const most = 12;
  const isShared = (i) => names.every((name) => name.length > i + 1 && name[i] === names[0][i]);
  let shared = 0;
  if (names.length > 1 && names.some((name) => name.length > most)) {
    while (isShared(shared)) shared++;
  }
  return names.map((name) => shared > 1 ? `\u2026${name.slice(shared)}` : name)
      .map((name) => name.length > most ? `${name.slice(0, most - 1)}\u2026` : name);
}

// Each scale has at(value), from 0 to 1, and ticks as [value, text].
function categoryScale(axis, room) {
  const count = axis.categories.length;
  const names = shortNames(axis.categories);
  const longest = names.reduce((most, name) => Math.max(most, name.length), 0);
  const every = Math.ceil(count * (longest * 7 + 8) / room);
  return {
    at: (value) => (value + 0.5) / count,
    ticks: names.map((name, i) => [i, name]).filter(([i]) => i % every === 0),
  };
}

function linearScale(axis, low, high, count, leastStep) {
  if (high <= low) high = low + 1;
  const {step, values} = ticksOf(low, high, count, leastStep);
  return {
    at: (value) => (value - low) / (high - low),
    ticks: values.map((value) => [value, readable(value, axis.unit, step)]),
  };
}

function logScale(axis, low, high) {
  const ticks = [];
  for (let power = 10 ** Math.floor(Math.log10(low)); power <= high; power *= 10) {
    for (const factor of high / low > 300 ? [1] : [1, 2, 5]) ticks.push(power * factor);
  }
  return {
    at: (value) => Math.log(value / low) / Math.log(high / low),
    ticks: ticks.filter((value) => value >= low && value <= high)
               .map((value) => [value, readable(value, axis.unit)]),
  };
}

function rangeOf(plot, coordinate) {
  const values = plot.series.flatMap((series) => series.points.map((point) => point[coordinate]));
  return [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
}

function colourOf(series, index) {
  return series.tone ? `var(--${series.tone})` : `oklch(0.65 0.15 ${250 + index * 137.508})`;
}

function drawPlot(svg, plot, height) {
  const width = svg.clientWidth;
  const [left, right, top, bottom] = [76, width - 24, 8, height - (plot.x.title ? 40 : 22)];
  const [least, most] = rangeOf(plot, 1);
  // A few very slow trials would flatten all the others.
  const isLog = plot.y.unit !== 'bytes' && least > 0 && most / least > 8;
  const across = plot.x.categories.length > 0 ?
      categoryScale(plot.x, right - left) :
      linearScale(plot.x, ...rangeOf(plot, 0), width / 110, 1);
  // Memory is read against zero, and trials against each other.
  const margin = (most - least || Math.abs(most)) / 20;
  const [low, high] = plot.y.unit === 'bytes' ? [0, most * 1.05] : [least - margin, most + margin];
  const up =
      isLog ? logScale(plot.y, least / 1.1, most * 1.1) : linearScale(plot.y, low, high, 6, 0);
  const place =
      ([x, y]) => [left + across.at(x) * (right - left), bottom - up.at(y) * (bottom - top)];

  svg.replaceChildren();
  svg.setAttribute('height', height);
  for (const [value, text] of up.ticks) {
    const y = place([0, value])[1];
    addShape(svg, 'path', {d: `M${left} ${y}H${right}`, stroke: 'var(--rule)'});
    addShape(svg, 'text', {x: left - 8, y: y + 4, 'text-anchor': 'end'}, text);
  }
  for (const [value, text] of across.ticks) {
    addShape(svg, 'text', {x: place([value, 0])[0], y: bottom + 18, 'text-anchor': 'middle'}, text);
  }
  const addTitle = (transform, text) =>
      addShape(svg, 'text', {transform, 'text-anchor': 'middle'}, text);
  addTitle(`translate(${(left + right) / 2} ${height - 3})`, plot.x.title);
  addTitle(
      `translate(10 ${(top + bottom) / 2}) rotate(-90)`,
      plot.y.title + (isLog ? ', logarithmic' : ''));

  const marks = [];
  plot.series.forEach((series, index) => {
    const colour = colourOf(series, index);
    const places = series.points.map(place);
    places.forEach(([x, y], i) => marks.push({x, y, series, point: series.points[i]}));
    if (series.style === 'dots') {
      for (const [cx, cy] of places)
        addShape(svg, 'circle', {cx, cy, r: 3.5, fill: colour, opacity: 0.65});
    } else {
      const moves = places.map(
          ([x, y], i) => i === 0 ? `M${x} ${y}` :
              series.style === 'steps' ? `H${x}V${y}` :
                                         `L${x} ${y}`);
      addShape(svg, 'path', {d: moves.join(''), fill: 'none', stroke: colour, 'stroke-width': 2});
    }
  });

  svg.onpointerleave = (event) => showTip(event, '');
  svg.onpointermove = (event) => {
    const corner = svg.getBoundingClientRect();
    const distance = ({x, y}) =>
        Math.hypot(corner.x + x - event.clientX, corner.y + y - event.clientY);
    const mark = marks.reduce((best, other) => distance(other) < distance(best) ? other : best);
    const [x, y, label] = mark.point;
    const where = plot.x.categories[Math.round(x)] ?? readable(x, plot.x.unit);
    showTip(
        event,
        distance(mark) < 40 &&
            `${label || mark.series.name}\n${plot.y.title}: ${readable(y, plot.y.unit)}, at ${
                where}`);
  };
}

for (const figure of document.querySelectorAll('.plot')) {
  const plot = dataOf(figure);
  add(figure, 'figcaption', {textContent: plot.title});
  const isSmall = figure.classList.contains('small');
  if (!isSmall)
    addLegend(figure, plot.series.map((series, index) => [series.name, colourOf(series, index)]));
  const svg = addShape(figure, 'svg', {role: 'img', 'aria-label': plot.title});
  const draw = () => drawPlot(svg, plot, isSmall ? 200 : 280);
  addEventListener('resize', draw);
  addEventListener('load', draw);  // by then, its neighbours have their widths
}
