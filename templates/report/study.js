// Users' text only ever becomes text nodes and attribute values.
const byId = id => document.getElementById(id);
function make(tag, attributes, ...children) {
  const isDrawn = ["circle", "line", "text", "title"].includes(tag);
  const element = isDrawn ? document.createElementNS(byId("space").namespaceURI, tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "onclick") element.onclick = value; else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}
const number = value => value === null ? "" : value.toFixed(2).replace("-", "−");
const titled = axis => axis.unit ? `${axis.title}, ${axis.unit}` : axis.title;
const view = new MoleculeView(byId("view"));
const state = { ligand: ligands[0], species: "trans", matches: new Set(ligands) };

function choices(box, labels, first, choose) {
  const pick = chosen => { [...box.children].forEach((button, n) => button.setAttribute("aria-pressed", n === chosen)); choose(chosen); };
  box.replaceChildren(...labels.map((label, n) => make("button", { onclick: () => pick(n) }, label)));
  pick(first);
}

function choose(ligand) {
  state.ligand.row.classList.remove("chosen");
  state.ligand = ligand;
  ligand.row.classList.add("chosen");
  const { drawing, species } = JSON.parse(byId(`ligand${ligands.indexOf(ligand)}`).textContent);
  byId("name").textContent = ligand.name + (ligand.complete ? "" : " (incomplete: see the failures)");
  byId("smiles").textContent = ligand.smiles;
  byId("drawing").src = drawing;
  byId("maps").replaceChildren(...species.map(each =>
    make("figure", {}, make("img", { src: each.map, alt: `Steric map of ${each.name}` }), make("figcaption", {}, each.formula))));
  const names = species.map(each => each.name);
  choices(byId("species"), names, Math.max(0, names.indexOf(state.species)), n => {
    state.species = names[n];
    const { conformers } = species[n];
    choices(byId("energies"), conformers.map(each => number(each.energy)), 0, k => view.show(species[n], conformers[k]));
  });
  drawSpace();
}

function extent(axis) {
  const values = ligands.map(ligand => ligand.values[axis]).filter(value => value !== null);
  const [least, most] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 0];
  return { least, most, share: value => most > least ? (value - least) / (most - least) : 0.5 };
}

function ticks({ least, most }) {
  if (most === least) return [least];
  const rough = (most - least) / 6, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find(factor => factor * power >= rough), found = [];
  for (let n = Math.ceil(least / step); n * step <= most; n++) found.push(+(n * step).toPrecision(10));
  return found;
}

function drawSpace() {
  if (!axes.length) return;
  const [x, y, colour] = ["x", "y", "colour"].map(id => byId(id).selectedIndex), [xs, ys, colours] = [x, y, colour].map(extent);
  const across = value => 70 + 440 * xs.share(value), up = value => 345 - 325 * ys.share(value), grid = { stroke: "#e6eaee" };
  const parts = [
    ...ticks(xs).flatMap(value => [make("line", { x1: across(value), x2: across(value), y1: 10, y2: 355, ...grid }),
      make("text", { x: across(value), y: 370, "text-anchor": "middle" }, value)]),
    ...ticks(ys).flatMap(value => [make("line", { y1: up(value), y2: up(value), x1: 58, x2: 550, ...grid }),
      make("text", { x: 54, y: up(value) + 4, "text-anchor": "end" }, value)]),
    make("text", { x: 300, y: 392, "text-anchor": "middle" }, titled(axes[x])),
    make("text", { transform: "translate(12 182) rotate(-90)", "text-anchor": "middle" }, titled(axes[y])),
  ];
  const labels = [], taken = [];
  for (const ligand of [state.ligand, ...ligands.filter(other => other !== state.ligand)]) {
    const { values, name } = ligand, isChosen = ligand === state.ligand, matches = state.matches.has(ligand);
    if (values[x] === null || values[y] === null) continue;
    const cx = across(values[x]), cy = up(values[y]);
    const fill = values[colour] === null ? "#bbb" : scale[Math.round((scale.length - 1) * colours.share(values[colour]))];
    const look = { cx, cy, fill, r: ligands.length > 200 && !isChosen ? 3 : 5, opacity: matches || isChosen ? 1 : 0.12 };
    (isChosen ? labels : parts).push(make("circle", { ...look, class: isChosen ? "chosen" : "", onclick: () => choose(ligand) }, make("title", {}, name)));
    const label = name.length > 18 ? `${name.slice(0, 17)}…` : name, size = 6 * label.length, left = cx + size > 550 ? cx - 8 - size : cx + 8;
    const isFree = () => taken.every(([from, to, level]) => Math.abs(level - cy) > 11 || to < left || from > left + size);
    if (isChosen || (matches && state.matches.size <= 100 && isFree())) {
      taken.push([left - 12, left + size, cy]);
      labels.push(make("text", { x: left, y: cy + 4, "font-weight": isChosen ? 700 : 400 }, label));
    }
  }
  byId("space").replaceChildren(...parts, ...labels);
  byId("least").textContent = number(colours.least);
  byId("most").textContent = `${number(colours.most)} ${axes[colour].unit ?? ""}`.trim();
}

function filter() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  state.matches = new Set(ligands.filter(({ name, core, wingtip, smiles }) =>
    words.every(word => `${name} ${core} ${wingtip} ${smiles}`.toLowerCase().includes(word))));
  for (const ligand of ligands) ligand.row.hidden = !state.matches.has(ligand);
  byId("count").textContent = `${state.matches.size} of ${ligands.length}`;
  drawSpace();
}

function heading(text, attributes, key) {
  const cell = make("th", attributes, make("button", { onclick() {
    const sign = cell.getAttribute("aria-sort") === "ascending" ? -1 : 1, order = new Intl.Collator(undefined, { numeric: true });
    for (const other of cell.parentNode.children) other.removeAttribute("aria-sort");
    cell.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const compare = (a, b) => a === null || b === null ? (a === null) - (b === null) : sign * (typeof a === "string" ? order.compare(a, b) : a - b);
    byId("table").tBodies[0].replaceChildren(...[...ligands].sort((a, b) => compare(key(a), key(b))).map(ligand => ligand.row));
  } }, text));
  return cell;
}

byId("table").tHead.append(make("tr", {},
  ...["Name", "Core", "Wingtip"].map(text => heading(text, { class: "text" }, ligand => ligand[text.toLowerCase()])),
  ...axes.slice(0, shown).map((axis, n) => heading(titled(axis), { title: `${axis.name}: ${axis.meaning}` }, ligand => ligand.values[n]))));
for (const ligand of ligands) {
  ligand.row = make("tr", { onclick() { choose(ligand); byId("name").scrollIntoView(); } },
    make("td", { class: "text", title: ligand.name }, make("button", {}, ligand.name), ligand.complete ? "" : " (incomplete)"),
    ...[ligand.core, ligand.wingtip].map(text => make("td", { class: "text", title: text }, text)),
    ...ligand.values.slice(0, shown).map(value => make("td", {}, number(value))));
}
byId("table").tBodies[0].append(...ligands.map(ligand => ligand.row));
const firstAxis = axes.length > shown ? shown : 0;
for (const [id, first] of [["x", firstAxis], ["y", firstAxis + 1], ["colour", 0]]) {
  byId(id).append(...axes.map(axis => make("option", {}, axis.title)));
  Object.assign(byId(id), { selectedIndex: Math.min(first, axes.length - 1), onchange: drawSpace });
}
byId("search").oninput = filter;
byId("hydrogens").onchange = event => { view.hydrogens = event.target.checked; view.draw(); };
filter();
choose(ligands[0]);
