// Draws DATA, which live.py writes. Places are in metres of the study's own reference system.
(async () => {
  const $ = (query) => document.querySelector(query);
  const canvas = $("canvas"), pen = canvas.getContext("2d", { willReadFrequently: true });
  const [west, south, east, north] = DATA.bounds, { cells, marks, origin, words, layers } = DATA;
  const say = (key, values) => words[key].replace(/\{(\w+)\}/g, (gap, name) => values[name] ?? gap);
  const count = (value) => value.toLocaleString(document.documentElement.lang, { maximumFractionDigits: 1 });
  const length = (metres) => (metres < 999.5 ? `${count(Math.round(metres))} m` : `${count(metres / 1000)} km`);

  async function unpack(text, Kind) {
    const letters = atob(text ?? ""), bytes = new Uint8Array(letters.length);
    if (!text) return new Kind();
    for (let k = 0; k < bytes.length; k++) bytes[k] = letters.charCodeAt(k);
    const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
    return new Kind(await new Response(stream).arrayBuffer());
  }
  const codes = await unpack(DATA.codes, Uint16Array), shade = await unpack(DATA.shade, Uint8Array);
  const rows = await unpack(DATA.rows, Float32Array), numbers = await unpack(DATA.numbers, Uint32Array);
  const vertices = await unpack(DATA.vertices, Float32Array), rings = await unpack(DATA.rings, Uint32Array);
  const KINDS = { dots: Float32Array, lines: Float32Array, spots: Float64Array, codes: Uint16Array, ranks: Uint32Array, owners: Uint32Array };
  for (const layer of layers) {
    for (const [part, Kind] of Object.entries(KINDS)) layer[part] = await unpack(layer[part], Kind);
    layer.names ??= [];
    // Each line's first vertex, and its box.
    const { lines, owners } = layer, starts = new Uint32Array(owners.length + 1), boxes = new Float32Array(4 * owners.length);
    for (let line = 0, k = 0; line < owners.length; line++, starts[line] = k += 2) {
      let a = Infinity, b = Infinity, c = -Infinity, d = -Infinity;
      for (; !Number.isNaN(lines[k]); k += 2) {
        a = Math.min(a, lines[k]), b = Math.min(b, lines[k + 1]), c = Math.max(c, lines[k]), d = Math.max(d, lines[k + 1]);
      }
      boxes.set([a, b, c, d], 4 * line);
    }
    Object.assign(layer, { starts, boxes });
  }

  // The key, and the switches.
  function entry(parent, text, paint, isOn) {
    const label = document.createElement("label"), box = document.createElement("input");
    const swatch = document.createElement("i");
    swatch.style.background = paint;
    Object.assign(box, { type: "checkbox", checked: isOn, onchange: () => redraw() });
    label.append(...(isOn === undefined ? [] : [box]), ...(paint ? [swatch] : []), text);
    $(parent).append(label);
    return box;
  }
  for (const [name, colour] of [...DATA.classes].reverse()) entry("#key", name, colour);
  if (cells) entry("#key", words.blank, "#e0e0e0");
  const dotted = `radial-gradient(${DATA.inks.reach} 35%, white 40%) 0 0 / 4px 4px`;
  const striped = `repeating-linear-gradient(135deg, ${DATA.inks.doubt} 0 1px, white 1px 4px)`;
  const ringed = `radial-gradient(circle, white 3px, ${DATA.inks.doubt} 3.5px 4.5px, white 5px)`;
  const reach = marks.reach && entry("#layers", words.reach, dotted, true);
  const doubt = entry("#layers", words.doubt, cells ? striped : ringed, true);
  const relief = cells && entry("#layers", words.relief, "", false);
  for (const layer of layers) {
    layer.box = entry("#layers", layer.name, layer.ink, layer !== layers.at(-1));
    for (const name of new Set(layer.names.slice(0, 2000))) if (name) $("#names").append(new Option(name));
  }

  // Longitude and latitude are read off a mesh.
  function degrees(x, y) {
    const last = DATA.lon.length - 1, corner = (at) => Math.min(last - 1, Math.max(0, Math.floor(at)));
    const u = (last * (x - west)) / (east - west), v = (last * (north - y)) / (north - south);
    const c = corner(u), r = corner(v), mix = (a, b, share) => a + (b - a) * share;
    return [DATA.lon, DATA.lat].map((m) =>
      mix(mix(m[r][c], m[r][c + 1], u - c), mix(m[r + 1][c], m[r + 1][c + 1], u - c), v - r));
  }
  function metres(lon, lat) {
    let x = (west + east) / 2, y = (south + north) / 2;
    lon += 360 * Math.round((degrees(x, y)[0] - lon) / 360);
    for (let turn = 0; turn < 8; turn++) {
      const [p, q] = degrees(x, y), [px, qx] = degrees(x + 1, y), [py, qy] = degrees(x, y + 1);
      const determinant = (px - p) * (qy - q) - (py - p) * (qx - q);
      x += ((lon - p) * (qy - q) - (lat - q) * (py - p)) / determinant;
      y += ((lat - q) * (px - p) - (lon - p) * (qx - q)) / determinant;
    }
    return [x, y];
  }

  // The view is its middle, and the metres in one pixel of the page.
  const view = { x: 0, y: 0, size: 0 };
  let chosen = null, isDue = false, labels = [], [wide, tall] = [0, 0];
  const toMap = (left, top) => [view.x + (left - wide / 2) * view.size, view.y - (top - tall / 2) * view.size];
  const toPage = (x, y) => [wide / 2 + (x - view.x) / view.size, tall / 2 - (y - view.y) / view.size];
  const placeOf = (list, k) => [list[2 * k] + origin[0], list[2 * k + 1] + origin[1]];
  const spot = (list, k) => toPage(...placeOf(list, k));
  const widest = () => 1.03 * Math.max(
    (DATA.view[2] - DATA.view[0]) / wide, (DATA.view[3] - DATA.view[1]) / tall);
  function showAll() {
    const [left, bottom, right, top] = DATA.view;
    Object.assign(view, { x: (left + right) / 2, y: (bottom + top) / 2, size: widest() });
    redraw();
  }
  function zoom(times, left = wide / 2, top = tall / 2) {
    const [x, y] = toMap(left, top), finest = cells ? cells.size / 60 : 0.1;
    const size = Math.min(widest(), Math.max(finest, view.size / times));
    const share = size / view.size;
    Object.assign(view, { x: x + (view.x - x) * share, y: y + (view.y - y) * share, size });
    redraw();
  }
  function redraw() {
    const [left, bottom, right, top] = DATA.view;
    view.x = Math.min(Math.max(view.x, Math.min(left, west)), Math.max(right, east));
    view.y = Math.min(Math.max(view.y, Math.min(bottom, south)), Math.max(top, north));
    if (!isDue) requestAnimationFrame(draw);
    isDue = true;
  }

  const rgb = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
  const palette = DATA.classes.map(([, colour]) => rgb(colour));
  const [blue, grey] = [DATA.inks.reach, DATA.inks.doubt].map(rgb), pale = [255, 255, 255];
  function drawCells({ width, height, data: pixels }, ratio) {
    const [shadeRows, shadeColumns] = DATA.shadeShape, [left, bottom, right, top] = DATA.view;
    const within = (at, count) => (at >= 0 && at < count ? Math.floor(at) : -1);
    const xs = Array.from({ length: width }, (_, k) => toMap((k + 0.5) / ratio, 0)[0]);
    const columns = Int32Array.from(xs, (x) => within((x - west) / cells.size, cells.width));
    const shaded = Int32Array.from(xs, (x) => within((shadeColumns * (x - left)) / (right - left), shadeColumns));
    const [isReach, isDoubt, isRelief] = [reach, doubt, relief].map((box) => box.checked);
    const dot = Math.round(ratio);
    for (let j = 0, at = 0; j < height; j++) {
      const y = toMap(0, (j + 0.5) / ratio)[1], row = within((north - y) / cells.size, cells.height);
      const shadeRow = within((shadeRows * (top - y)) / (top - bottom), shadeRows), v = (j / dot) | 0;
      for (let i = 0; i < width; i++, at += 4) {
        const code = row < 0 || columns[i] < 0 ? 0 : codes[row * cells.width + columns[i]];
        const light = shadeRow < 0 || shaded[i] < 0 ? 1 : shade[shadeRow * shadeColumns + shaded[i]] / 15;
        const number = code & marks.class, u = (i / dot) | 0;
        let colour = number ? palette[number - 1] : pale;
        if (isDoubt && code & marks.doubt && (u + v) % 6 === 0) colour = grey;
        if (isReach && code & marks.reach && number < DATA.firstHigh && v % 2 === 0 && (u + v) % 4 === 0) colour = blue;
        const dimming = colour === pale ? 0.8 + 0.2 * light : isRelief ? 1 - DATA.depth * (1 - light) : 1;
        for (let k = 0; k < 3; k++) pixels[at + k] = colour[k] * dimming;
        pixels[at + 3] = 255;
      }
    }
  }
  function disc(left, top, radius, fill, rim) {
    if (left < -9 || top < -9 || left > wide + 9 || top > tall + 9) return;
    pen.beginPath();
    pen.arc(left, top, radius, 0, 7);
    if (fill) Object.assign(pen, { fillStyle: fill }).fill();
    if (rim) Object.assign(pen, { strokeStyle: rim }).stroke();
  }
  function write(text, left, top, ink = "black") {
    Object.assign(pen, { strokeStyle: "white", fillStyle: ink, lineWidth: 3, lineJoin: "round" });
    pen.strokeText(text, left, top);
    pen.fillText(text, left, top);
  }
  // The dots and the lines of a layer that are in view. The lists are kept, to make no garbage.
  function sift(layer) {
    const [a, d] = toMap(-9, -9), [c, b] = toMap(wide + 9, tall + 9), { dots, boxes, starts } = layer;
    const left = a - origin[0], bottom = b - origin[1], right = c - origin[0], top = d - origin[1];
    const [seenDots, seenLines] = (layer.lists ??= [new Uint32Array(dots.length / 2), new Uint32Array(boxes.length / 4)]);
    let m = 0, n = 0, length = 0;
    for (let k = 0; k < dots.length; k += 2) {
      if (dots[k] > left && dots[k] < right && dots[k + 1] > bottom && dots[k + 1] < top) seenDots[m++] = k / 2;
    }
    for (let k = 0; k < boxes.length; k += 4) {
      if (boxes[k] < right && boxes[k + 2] > left && boxes[k + 1] < top && boxes[k + 3] > bottom) seenLines[n++] = k / 4, length += starts[k / 4 + 1] - starts[k / 4];
    }
    return { layer, dots: seenDots.subarray(0, m), lines: seenLines.subarray(0, n), isDense: m + length / 4 > 1500 };
  }
  // The pen is slow over thousands of shapes, so those are set pixel by pixel.
  function plot({ layer, dots, lines }, { width, height, data }, ratio) {
    const pixels = new Uint32Array(data.buffer), [ink] = new Uint32Array(Uint8Array.of(...rgb(layer.ink), 255).buffer);
    const times = ratio / view.size, [x0, y0] = toPage(...origin).map((at) => at * ratio), { boxes, starts, lines: line } = layer;
    const set = (x, y) => { if (x >= 0 && y >= 0 && x < width && y < height) pixels[(y | 0) * width + (x | 0)] = ink; };
    const side = Math.round(ratio * (dots.length > 20000 ? 1 : 3));
    for (let n = 0; n < dots.length; n++) {
      const x = x0 + layer.dots[2 * dots[n]] * times - side / 2, y = y0 - layer.dots[2 * dots[n] + 1] * times - side / 2;
      for (let i = 0.5; i < side; i++) for (let j = 0.5; j < side; j++) set(x + i, y + j);
    }
    for (let n = 0; n < lines.length; n++) {
      const own = lines[n], at = 4 * own;
      let x = x0 + boxes[at] * times, y = y0 - boxes[at + 1] * times;
      if ((boxes[at + 2] - boxes[at] + boxes[at + 3] - boxes[at + 1]) * times < 3) { set(x, y); continue; }
      x = x0 + line[starts[own]] * times, y = y0 - line[starts[own] + 1] * times;
      for (let k = starts[own] + 2, last = starts[own + 1] - 4; k <= last; k += 2) {
        const u = x0 + line[k] * times - x, v = y0 - line[k + 1] * times - y, steps = Math.min(2e4, Math.max(Math.abs(u), Math.abs(v)));
        if (steps < 1 && k < last) continue;
        for (let step = 0; step <= steps; step++) set(x + (u * step) / steps, y + (v * step) / steps);
        x += u, y += v;
      }
    }
  }
  function stroke(layer, lines, strokeStyle, lineWidth) {
    Object.assign(pen, { strokeStyle, lineWidth }).beginPath();
    for (const own of lines) {
      const first = layer.starts[own] / 2;
      pen.moveTo(...spot(layer.lines, first));
      for (let k = first + 1; k < layer.starts[own + 1] / 2 - 1; k++) pen.lineTo(...spot(layer.lines, k));
    }
    pen.stroke();
  }
  const linesOf = (layer, k) => [...layer.owners.keys()].filter((line) => layer.owners[line] === k);
  // A name stands beside a dot, but on a district: beside its middle may lie the next one.
  function label(layer, k, gap) {
    const name = layer.names[k], text = name.length > 36 ? `${name.slice(0, 18)}…${name.slice(-17)}` : name;
    const [x, top] = spot(layer.spots, k), width = pen.measureText(text).width;
    const left = layer.figures ? x - width / 2 : x + gap + width > wide ? x - gap - width : x + gap;
    const box = [left - 4, top - 9, left + width + 4, top + 9], [a, b] = chosen ? toPage(...chosen.place) : [-99, -99];
    const isByTheRing = gap < 9 && box[0] < a + 25 && box[2] > a - 25 && Math.abs(top - b) < 28;
    if (isByTheRing || labels.some(({ box: other }) => box[0] < other[2] + 25 && box[2] > other[0] - 25 && Math.abs(top - 9 - other[1]) < 30)) return;
    labels.push({ box, layer, k });
    write(text, left, top + 4, layer.ink);
  }
  function drawNames(layer) {
    const { names, spots } = layer, [x0, y0] = toPage(...origin);
    for (let k = 0, tries = 0; k < names.length && tries < 150; k++) {
      const left = x0 + spots[2 * k] / view.size, top = y0 - spots[2 * k + 1] / view.size;
      if (left > 0 && top > 0 && left < wide && top < tall && names[k] && !(layer.codes[k] & marks.line)) tries++, label(layer, k, 6);
    }
  }
  let picture = null;
  function draw() {
    isDue = false;
    if (!wide || !tall) return;
    const began = performance.now(), ratio = Math.min(2, devicePixelRatio), [width, height] = [wide, tall].map((side) => Math.round(side * ratio));
    if (picture?.width !== width || picture.height !== height) picture = Object.assign(canvas, { width, height }) && pen.createImageData(width, height);
    pen.setTransform(ratio, 0, 0, ratio, 0, 0);
    pen.font = "12px system-ui, sans-serif";
    if (cells) drawCells(picture, ratio);
    else new Uint32Array(picture.data.buffer).fill(0xffe0ddd9);
    const shown = layers.filter((layer) => layer.box.checked).map(sift);
    for (const seen of shown) if (seen.isDense) plot(seen, picture, ratio);
    pen.putImageData(picture, 0, 0);
    // Higher classes lie on top, so dots that overlap much would overstate them.
    const apart = Math.sqrt(((east - west) * (north - south)) / (rows.length / 2)) / view.size;
    const radius = Math.min(3.5, Math.max(1, 0.35 * apart));
    pen.lineWidth = 1;
    for (let k = 0; k < rows.length / 2; k++) {
      const rim = doubt.checked && codes[k] & marks.doubt && DATA.inks.doubt;
      disc(...spot(rows, k), radius, DATA.classes[(codes[k] & marks.class) - 1][1], rim);
    }
    for (const { layer, dots, lines } of shown.filter((seen) => !seen.isDense).reverse()) {
      stroke(layer, lines, "white", 2.6);
      stroke(layer, lines, layer.ink, 1.4);
      pen.lineWidth = 0.8;
      for (const k of dots) disc(...spot(layer.dots, k), 3, layer.ink, "white");
    }
    labels = [];
    for (const [width, ink] of chosen ? [[5, "white"], [2.5, "black"]] : []) {
      pen.lineWidth = width;
      if (chosen.layer?.figures) stroke(chosen.layer, linesOf(chosen.layer, chosen.k), ink, width);
      else disc(...toPage(...chosen.place), 9, null, ink);
    }
    if (chosen?.layer?.names[chosen.k]) label(chosen.layer, chosen.k, 14);
    for (const { layer } of shown) drawNames(layer);
    const power = 10 ** Math.floor(Math.log10(120 * view.size));
    const bar = power * [5, 2, 1].find((step) => step * power <= 120 * view.size);
    Object.assign(pen, { fillStyle: "white" }).fillRect(9, tall - 13, bar / view.size + 2, 5);
    Object.assign(pen, { fillStyle: "black" }).fillRect(10, tall - 12, bar / view.size, 3);
    write(length(bar), 10, tall - 18);
    write("▲ N", wide - 32, tall - 10);
    if (DATA.synthetic) write(words.synthetic, 8, 16);
    pen.getImageData(0, 0, 1, 1);
    Object.assign(document.body.dataset, {
      view: JSON.stringify(view), labels: JSON.stringify(labels.map(({ layer, k }) => layer.names[k])), took: performance.now() - began });
  }

  // Reading a place.
  function unitAt(x, y) {
    for (let ring = 0, at = 0, isInside = false; ring < rings.length; ring += 3, at += 2) {
      for (const last = at + 2 * rings[ring] - 2; at < last; at += 2) {
        const b = vertices[at + 1], d = vertices[at + 3];
        if (b > y !== d > y && x < vertices[at] + ((vertices[at + 2] - vertices[at]) * (y - b)) / (d - b)) isInside = !isInside;
      }
      if (isInside && rings[ring + 4] !== rings[ring + 1]) return rings[ring + 2];
    }
    return 0;
  }
  function codeAt(x, y) {
    const column = Math.floor((x - west) / cells.size), row = Math.floor((north - y) / cells.size);
    const code = column >= 0 && column < cells.width ? (codes[row * cells.width + column] ?? 0) : 0;
    return rings.length ? unitAt(x - origin[0], y - origin[1]) | (code & marks.reach) : code;
  }
  function nearest(list, x, y, isWanted = () => true) {
    let found = -1, least = Infinity;
    for (let k = 0, a = x - origin[0], b = y - origin[1]; k < list.length / 2; k++) {
      const apart = (list[2 * k] - a) ** 2 + (list[2 * k + 1] - b) ** 2;
      if (apart <= least && isWanted(k)) found = k, least = apart;
    }
    return [found, Math.sqrt(least)];
  }
  // What is at a pixel: a name that is written there, a feature within so many pixels, or the ground.
  function under(left, top, pixels) {
    let found = { place: toMap(left, top) }, least = pixels * view.size;
    const [x, y] = found.place, pick = (layer, k) => ({ layer, k, place: placeOf(layer.spots, k) });
    for (const layer of layers.filter((each) => each.box.checked && each.codes.length)) {
      const [k, apart] = nearest(layer.spots, x, y, (each) => !(layer.codes[each] & marks.line));
      if (apart < least) [found, least] = [pick(layer, k), apart];
    }
    const named = labels.find(({ box }) => left > box[0] && top > box[1] && left < box[2] && top < box[3]);
    return named && least > 5 * view.size ? pick(named.layer, named.k) : found;
  }
  function answer(heading, ...sentences) {
    const name = document.createElement("b");
    name.textContent = heading;
    $("#place").replaceChildren(name, ["", ...sentences.filter(Boolean)].join(words.space));
  }
  function read({ place: [x, y], layer, k, note }) {
    const name = layer && (layer.names[k] ? `${layer.names[k]} (${layer.name})` : layer.name) + ": ";
    if (layer?.figures) return answer(name, layer.figures[k], note);
    const [row, apart] = cells ? [] : nearest(rows, x, y), [lon, lat] = degrees(x, y);
    const code = cells ? (layer ? layer.codes[k] : codeAt(x, y)) : codes[row], number = code & marks.class;
    const angle = (value, letters) => `${Math.abs(value).toFixed(5)}°${letters[+(value < 0)]}`;
    const isWithin = code & marks.reach || number >= DATA.firstHigh, isKnown = number && !(code & marks.unknown);
    answer(...[
      name,
      !cells && say("nearest", { row: numbers[row], distance: length(apart) }),
      number ? say(cells && layer && !(code & marks.dot) ? "highest" : "class", { name: DATA.classes[number - 1][0] }) : words.unmapped,
      marks.reach ? (isWithin ? words.within : isKnown ? words.beyond : words.unknown) : layer && words.unknown,
      layer?.ranks[k] && say("rank", { rank: count(layer.ranks[k]) }),
      number && (DATA.doubts[code & marks.doubt] ?? words.trusted),
      `${angle(lat, "NS")}, ${angle(((lon + 540) % 360) - 180, "EW")}; x ${x.toFixed(0)}, y ${y.toFixed(0)}.`,
      note,
      (cells?.step > 1 || DATA.rough) && !layer && words.thinned,
    ].filter(Boolean));
  }
  function choose(found) {
    read((chosen = found));
    redraw();
    window.frameElement?.scrollIntoView({ block: "nearest" });
  }

  // Names match whatever their case, accents, spaces and marks. Whole names come before parts.
  const plain = (text) => text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f]|[^\p{L}\p{M}\p{N}]/gu, "");
  function named(text, isPart) {
    const wanted = plain(text), found = [];
    for (const layer of wanted ? layers : []) {
      (layer.plain ??= layer.names.map(plain)).forEach((name, k) => {
        if (isPart ? name.includes(wanted) : name === wanted) found.push({ layer, k, place: placeOf(layer.spots, k) });
      });
    }
    const exact = found.filter(({ layer, k }) => layer.names[k] === text);
    return exact.length ? exact : found;
  }
  // Coordinates are two numbers, in metres as the sheet groups them, or degrees with minutes and seconds.
  function typed(text) {
    text = text.normalize("NFKC").toUpperCase().replaceAll("−", "-").replace(/(?<![A-Z])O(?![A-Z])/g, "W");
    if (/\p{L}{2}/u.test(text.replace(/LATITUDE?|LONGITUDE?|LAT|LONG?|[东西]经|[南北]纬/g, ""))) return [];
    const whole = (mark) => text.replace(new RegExp(`(?<!\\d)\\d{1,3}(${mark}\\d{3})+(?!\\d)`, "g"), (digits) => digits.replace(/\D/g, ""));
    const spellings = [text, whole(","), whole("\\."), whole(" "), text.replace(/(\d),(\d)/g, "$1.$2")];
    const letters = text.match(/(?<![A-Z])[NSEW](?![A-Z])|[东西南北]/g) ?? [];
    return spellings.flatMap((each) => {
      const numbers = each.match(/-?\d+(\.\d+)?/g) ?? [], half = numbers.length / 2;
      const parts = [numbers.slice(0, half), numbers.slice(half)];
      if (![1, 2, 3].includes(half) || parts.some((own) => own.slice(1).some((part) => part >= 60))) return [];
      let pair = parts.map((own) => (own[0][0] === "-" ? -1 : 1) * own.reduce((sum, part, k) => sum + Math.abs(part) / 60 ** k, 0));
      if (letters.length === 2) pair = pair.map((value, k) => ("SW南西".includes(letters[k]) ? -Math.abs(value) : value));
      const [a, b] = pair;
      return Math.max(Math.abs(a), Math.abs(b)) > 360 ? [[a, b], [b, a]] : [metres(b, a), metres(a, b), [a, b]];
    });
  }
  let asked = "", turn = 0;
  $("form").onsubmit = (event) => {
    event.preventDefault();
    const text = $("#goto").value.trim(), places = typed(text);
    const place = places.find(([x, y]) => x >= west && x <= east && y >= south && y <= north);
    const all = [named(text), place ? [{ place }] : [], places.length ? [] : named(text, true)].find((list) => list.length);
    [asked, turn] = [text, text === asked ? turn + 1 : 0];
    if (!all) {
      chosen = null;
      redraw();
      return answer("", places.length ? words.outside : say("nothing", {
        example: degrees((west + east) / 2, (south + north) / 2).reverse().map((value) => value.toFixed(3)).join(", ") }));
    }
    const found = all[turn % all.length], [x, y] = found.place;
    if (all.length > 1) found.note = say("namesake", { n: (turn % all.length) + 1, count: count(all.length) });
    Object.assign(view, { x, y, size: Math.min(view.size, Math.max(cells ? cells.size / 8 : 0, widest() / (cells ? 64 : 8))) });
    if (found.layer?.figures) {
      const [a, b, c, d] = [0, 1, 2, 3].map((side) => linesOf(found.layer, found.k).map((line) => found.layer.boxes[4 * line + side])
        .reduce((p, q) => (side < 2 ? Math.min(p, q) : Math.max(p, q))));
      Object.assign(view, { x: origin[0] + (a + c) / 2, y: origin[1] + (b + d) / 2, size: 1.15 * Math.max((c - a) / wide, (d - b) / tall) });
    }
    choose(found);
  };

  // The wheel and one finger scroll the page. The mouse drags; two fingers move and pinch.
  const fingers = new Map(), where = (event) => {
    const box = canvas.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  };
  let travel = 0;
  canvas.onpointerdown = (event) => {
    travel = fingers.size ? Infinity : 0;
    fingers.set(event.pointerId, where(event));
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    const now = where(event), before = fingers.get(event.pointerId);
    if (!before) return read(under(...now, 5));
    fingers.set(event.pointerId, now);
    travel += Math.hypot(now[0] - before[0], now[1] - before[1]);
    if (event.pointerType === "touch" && fingers.size < 2) return;
    view.x -= ((now[0] - before[0]) * view.size) / fingers.size;
    view.y += ((now[1] - before[1]) * view.size) / fingers.size;
    const other = [...fingers].find(([id]) => id !== event.pointerId)?.[1];
    const span = ([left, top]) => Math.max(1, Math.hypot(left - other[0], top - other[1]));
    if (other) zoom(span(now) / span(before), (now[0] + other[0]) / 2, (now[1] + other[1]) / 2);
    redraw();
  };
  canvas.onpointerup = (event) => {
    if (fingers.delete(event.pointerId) && travel < 6) choose(under(...where(event), event.pointerType === "touch" ? 16 : 7));
  };
  canvas.onpointercancel = (event) => fingers.delete(event.pointerId);
  canvas.onpointerleave = () => chosen && read(chosen);
  canvas.addEventListener("touchmove", (event) => event.touches.length > 1 && event.preventDefault(), { passive: false });
  canvas.onwheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(event.deltaY < 0 ? 1.25 : 0.8, ...where(event));
  };
  [$("#in").onclick, $("#out").onclick, $("#all").onclick] = [() => zoom(2), () => zoom(0.5), showAll];
  new ResizeObserver(() => {
    const isWhole = !(view.size > 0 && view.size < widest());
    [wide, tall] = [canvas.clientWidth, canvas.clientHeight];
    (isWhole ? showAll : redraw)();
  }).observe(canvas);
})();
