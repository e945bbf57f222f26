// Lanes of spans on a canvas. Only what is in view is drawn, and at most one mark for a pixel.

const tones = ['compute', 'communication', 'transfer', 'call', 'range'];
const toneTitles = ['Kernels', 'Communication', 'Copies and fills', 'API calls', 'Ranges'];
const laneHeight = 20;
const rulerHeight = 24;
const shortestView = 100;  // nanoseconds

// The reverse of lane_json() in chart_data.cpp.
function unpackSpans(numbers) {
  const spans = [];
  for (let i = 0, time = 0; i < numbers.length; i += 4) {
    const start = time + numbers[i];
    const crowd = numbers[i + 3];
    time = start + numbers[i + 1];
    spans.push({
      start,
      end: time,
      name: Math.floor(numbers[i + 2] / 8),
      tone: numbers[i + 2] % 8,
      events: crowd === 0 ? 1 : Math.floor(crowd / 101),
      filled: crowd === 0 ? 1 : crowd % 101 / 100,
    });
  }
  return spans;
}

// The index of the first span that ends at `time` or later.
function firstReaching(spans, time) {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (spans[middle].end < time)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

class Timeline {
  constructor(figure) {
    const {start, end, names, lanes} = dataOf(figure);
    this.names = names;
    this.matches = null;  // by name, while there is a search
    this.rows = [];
    this.whole = [start, Math.max(end, start + shortestView)];
    const used = new Set();
    lanes.forEach(({group, label, spans: numbers}, index) => {
      if (group !== (lanes[index - 1]?.group ?? ''))
        this.rows.push({label: group, spans: [], isGroup: true});
      const spans = unpackSpans(numbers);
      this.rows.push({label, spans});
      for (const span of spans) used.add(span.tone);
    });
    [this.start, this.end] = this.whole;

    addLegend(figure, [...used].sort().map((tone) => [toneTitles[tone], `var(--${tones[tone]})`]));
    this.addTools(figure);
    this.scroller = add(figure, 'div', {className: 'lanes'});
    const full = add(this.scroller, 'div');
    full.style.height = `${rulerHeight + this.rows.length * laneHeight}px`;
    this.canvas = add(full, 'canvas', {tabIndex: 0, role: 'img', ariaLabel: 'Timeline'});
    this.listen();
    this.draw();
  }

  addTools(figure) {
    const tools = add(figure, 'div', {className: 'tools'});
    add(tools, 'button', {textContent: '+', ariaLabel: 'Zoom in', onclick: () => this.zoom(0.4)});
    add(tools, 'button',
        {textContent: '\u2212', ariaLabel: 'Zoom out', onclick: () => this.zoom(2.5)});
    add(tools, 'button', {textContent: 'All', onclick: () => this.show(...this.whole)});
    const search = add(
        tools, 'input', {type: 'search', placeholder: 'Highlight', ariaLabel: 'Highlight names'});
    search.oninput = () => {
      const wanted = search.value.toLowerCase();
      this.matches =
          wanted === '' ? null : this.names.map((name) => name.toLowerCase().includes(wanted));
      this.draw();
    };
    add(tools, 'span',
        {textContent: 'Drag to move; Ctrl+wheel, double click or W A S D to zoom. In view:'});
    this.filter = add(tools, 'code');
  }

  listen() {
    const {canvas} = this;
    const redraw = () => this.draw();
    this.scroller.onscroll = redraw;
    addEventListener('resize', redraw);
    matchMedia('(prefers-color-scheme: dark)').onchange = redraw;
    canvas.onwheel = (event) => {
      const zooms = event.ctrlKey || event.metaKey;  // as a trackpad's pinch does too
      if (!zooms && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
      event.preventDefault();
      if (zooms)
        this.zoom(1.01 ** Math.max(-50, Math.min(event.deltaY, 50)), this.timeAt(event.offsetX));
      else
        this.move(event.deltaX / this.width);
    };
    canvas.ondblclick = (event) => this.zoom(0.25, this.timeAt(event.offsetX));
    addEventListener('keydown', (event) => {
      const isOurs =
          event.target === canvas || (this.pointed !== undefined && !event.target.matches('input'));
      if (!isOurs || event.ctrlKey || event.metaKey || event.altKey) return;
      const key = event.key.toLowerCase();
      if (key === 'w' || key === 's') this.zoom(key === 'w' ? 0.7 : 1 / 0.7, this.pointed);
      if (key === 'a' || key === 'd') this.move(key === 'a' ? -0.15 : 0.15);
    });
    const fingers = new Map();  // where each pointer that is down was last
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      fingers.set(event.pointerId, event.offsetX);
    };
    canvas.onlostpointercapture = (event) => fingers.delete(event.pointerId);
    canvas.onpointermove = (event) => {
      const {pointerId, offsetX} = event;
      if (fingers.has(pointerId)) {
        const [, other] = [...fingers].find(([id]) => id !== pointerId) ?? [];
        this.drag(fingers.get(pointerId), offsetX, other);
        fingers.set(pointerId, offsetX);
      }
      this.pointed = this.timeAt(offsetX);
      showTip(event, fingers.size === 0 && this.describe(offsetX, event.offsetY));
    };
    canvas.onpointerleave = (event) => {
      this.pointed = undefined;
      showTip(event, '');
    };
  }

  timeAt(x) { return this.start + (x - this.left) / this.width * (this.end - this.start); }

  placeOf(time) { return this.left + (time - this.start) / (this.end - this.start) * this.width; }

  show(start, end) {
    const length = Math.min(end - start, this.whole[1] - this.whole[0]);
    this.start = Math.max(this.whole[0], Math.min(start, this.whole[1] - length));
    this.end = this.start + length;
    this.draw();
  }

  zoom(wanted, around = (this.start + this.end) / 2) {
    const factor = Math.max(wanted, shortestView / (this.end - this.start));
    this.show(around - (around - this.start) * factor, around + (this.end - around) * factor);
  }

  move(share) {
    const shift = share * (this.end - this.start);
    this.show(this.start + shift, this.end + shift);
  }

  // A second finger holds its time in place, which makes a pinch.
  drag(from, to, held) {
    if (held === undefined) return this.move((from - to) / this.width);
    const spread = (x) => Math.max(Math.abs(x - held), 20);
    this.zoom(spread(from) / spread(to), this.timeAt(held));
  }

  describe(x, y) {
    const row = y > rulerHeight &&
        this.rows[Math.floor((y - rulerHeight + this.scroller.scrollTop) / laneHeight)];
    if (!row) return '';
    if (x < this.left) return row.label;
    const spanAt = (slack) => {
      const span = row.spans[firstReaching(row.spans, this.timeAt(x - slack))];
      return span?.start <= this.timeAt(x + slack) ? span : null;
    };
    const span = spanAt(0) ?? spanAt(2);
    if (!span) return '';
    const length = span.end - span.start;
    const time = `${readable(length, 'time')}, from ${
        readable(span.start, 'time', Math.max(1, length / 10))}`;
    if (span.events === 1) return `${this.names[span.name]}\n${time}`;
    return `${span.events} events fill ${Math.round(span.filled * 100)}% of ${time}\nThe longest: ${
        this.names[span.name]}`;
  }

  draw() {
    const {canvas, scroller} = this;
    const [width, height] = [scroller.clientWidth, scroller.clientHeight];
    canvas.style.height = `${height}px`;
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    this.left = Math.min(190, Math.round(width / 3));
    this.width = width - this.left;
    this.filter.textContent =
        `--filter-time ${Math.max(0, Math.floor(this.start))}/${Math.ceil(this.end)}`;

    const style = getComputedStyle(canvas);
    this.colours = Object.fromEntries([...tones, 'paper', 'panel', 'rule', 'ink', 'faint'].map(
        (name) => [name, style.getPropertyValue(`--${name}`)]));
    const pen = this.pen = canvas.getContext('2d');
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.textBaseline = 'middle';
    pen.font = '12px system-ui, sans-serif';

    const ticks = ticksOf(this.start, this.end, Math.max(this.width / 130, 3), 1);
    for (const time of ticks.values)
      this.fill('rule', Math.round(this.placeOf(time)), 0, 1, height);
    for (let i = Math.floor(scroller.scrollTop / laneHeight); i < this.rows.length; i++) {
      const y = rulerHeight + i * laneHeight - scroller.scrollTop;
      if (y > height) break;
      const {label, spans, isGroup} = this.rows[i];
      if (isGroup) this.fill('panel', 0, y, width, laneHeight);
      this.write(
          isGroup ? 'ink' : 'faint', label, isGroup ? 0 : 8, y, isGroup ? width : this.left - 12);
      this.drawSpans(spans, y);
    }
    this.fill('paper', 0, 0, width, rulerHeight);
    for (const time of ticks.values) {
      const x = Math.round(this.placeOf(time));
      this.fill('rule', x, 4, 1, rulerHeight - 4);
      this.write('faint', readable(time, 'time', ticks.step), x, 0, 130);
    }
  }

  fill(colour, x, y, width, height, strength = 1) {
    this.pen.globalAlpha = strength;
    this.pen.fillStyle = this.colours[colour];
    this.pen.fillRect(x, y, width, height);
    this.pen.globalAlpha = 1;
  }

  write(colour, text, x, y, room) {
    const {pen} = this;
    pen.save();
    pen.beginPath();
    pen.rect(x, y, room - 3, laneHeight);
    pen.clip();
    pen.fillStyle = this.colours[colour];
    pen.fillText(text.slice(0, room / 4), x + 4, y + laneHeight / 2 + 1);
    pen.restore();
  }

  // A mark is as high as its time is busy, so that a crowd of short events reads as a load.
  mark(span, x, width, y, filled) {
    const height = Math.max(2, Math.min(filled, 1) * (laneHeight - 2));
    this.fill(
        tones[span.tone], x, y + laneHeight - 1 - height, width, height,
        this.isDimmed(span) ? 0.15 : 1);
  }

  isDimmed(span) { return this.matches !== null && !this.matches[span.name]; }

  drawSpans(spans, y) {
    const pixels = new Map();  // of the thin spans in each: how much they fill, and the weightiest
    for (let i = firstReaching(spans, this.start); spans[i]?.start <= this.end; i++) {
      const span = spans[i];
      const from = Math.max(this.placeOf(span.start), this.left);
      const to = Math.min(this.placeOf(span.end), this.left + this.width);
      if (to - from >= 4) {
        this.drawWide(span, from, to - from, y);
        continue;
      }
      for (let x = Math.floor(from); x <= to; x++) {
        if (!pixels.has(x)) pixels.set(x, {filled: 0, weight: -Infinity});
        const pixel = pixels.get(x);
        const filled = (Math.min(to, x + 1) - Math.max(from, x)) * span.filled;
        const weight = filled - this.isDimmed(span);
        if (weight > pixel.weight) Object.assign(pixel, {span, weight});
        pixel.filled += filled;
      }
    }
    for (const [x, {span, filled}] of pixels) this.mark(span, x, 1, y, filled);
  }

  drawWide(span, x, width, y) {
    this.mark(span, x, width - 1, y, span.filled);
    if (width > 30 && span.filled > 0.8 && !this.isDimmed(span)) {
      this.write(
          'paper', span.events > 1 ? `${span.events} events` : this.names[span.name], x, y, width);
    }
  }
}

for (const figure of document.querySelectorAll('.timeline')) new Timeline(figure);
