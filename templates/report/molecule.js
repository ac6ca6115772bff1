// Balls and sticks on a canvas, drawn from back to front.
class MoleculeView {
  constructor(canvas) {
    this.canvas = canvas;
    this.hydrogens = false;
    // Rows are the screen's right, down and towards the viewer: the NHC stands above its metal.
    // In that order they are left-handed, so their determinant must be -1, or the picture is a mirror image.
    this.axes = [[1, 0, 0], [0, 0, 1], [0, 1, 0]];
    this.turn(0.35, -0.2);
    canvas.onpointerdown = event => canvas.setPointerCapture(event.pointerId);
    canvas.onpointermove = event => event.buttons && this.turn(event.movementX / 100, event.movementY / 100);
    canvas.onkeydown = event => {
      const step = { ArrowLeft: [-0.2, 0], ArrowRight: [0.2, 0], ArrowUp: [0, -0.2], ArrowDown: [0, 0.2] }[event.key];
      if (step) { event.preventDefault(); this.turn(...step); }
    };
  }

  turn(...angles) {
    angles.forEach((angle, n) => {
      const [c, s, a, b] = [Math.cos(angle), Math.sin(angle), this.axes[n], this.axes[2]];
      this.axes[n] = a.map((value, k) => c * value + s * b[k]);
      this.axes[2] = b.map((value, k) => c * value - s * a[k]);
    });
    if (this.atoms) this.draw();
  }

  show(species, conformer) {
    const points = each => {
      const data = new DataView(Uint8Array.from(atob(each.positions), letter => letter.charCodeAt(0)).buffer);
      return Array.from({ length: data.byteLength / 6 }, (_, n) => [0, 2, 4].map(k => data.getInt16(6 * n + k, true) / 100));
    };
    const graph = species.graphs[conformer.graph];
    this.atoms = points(conformer).map((point, n) => ({ point, number: graph.numbers[n], look: species.elements[graph.numbers[n]] }));
    this.bonds = graph.bonds;
    // One size for all conformers, so that only what differs moves.
    this.reach = 0.5 + Math.max(...species.conformers.map(each => Math.max(...points(each).map(([x, y, z]) => Math.hypot(x, y, z + 2)))));
    this.draw();
  }

  draw() {
    const { width, height } = this.canvas, pen = this.canvas.getContext("2d"), zoom = 0.55 * height / this.reach, parts = [];
    const placed = this.atoms.map(({ point: [x, y, z] }) => this.axes.map(([a, b, c]) => zoom * (a * x + b * y + c * (z + 2))));
    const visible = n => this.hydrogens || this.atoms[n].number > 1;
    const stroke = (from, to, size, colour) => {
      Object.assign(pen, { lineWidth: size, strokeStyle: colour });
      pen.beginPath(); pen.moveTo(from[0], from[1]); pen.lineTo(to[0], to[1]); pen.stroke();
    };
    placed.forEach((at, n) => visible(n) && parts.push([at[2], () => {
      const [colour, radius] = this.atoms[n].look, size = zoom * (0.14 + 0.26 * radius);
      const shade = pen.createRadialGradient(at[0] - size / 3, at[1] - size / 3, 0, at[0], at[1], size);
      shade.addColorStop(0, "#fff"); shade.addColorStop(0.7, colour);
      Object.assign(pen, { fillStyle: shade, strokeStyle: "#333", lineWidth: 1.5 });
      pen.beginPath(); pen.arc(at[0], at[1], size, 0, 7); pen.fill(); pen.stroke();
    }]));
    for (let k = 0; k < this.bonds.length; k += 2) {
      const ends = this.bonds.slice(k, k + 2), [a, b] = ends.map(n => placed[n]);
      const along = share => a.map((value, axis) => value + share * (b[axis] - value));
      if (ends.every(visible)) parts.push([along(0.5)[2], () => {
        stroke(along(0.17), along(0.83), 0.2 * zoom, "#333");
        stroke(along(0.17), along(0.83), 0.2 * zoom - 3, "#c4c8cc");
      }]);
    }
    pen.setTransform(1, 0, 0, 1, width / 2, height / 2);
    pen.clearRect(-width, -height, 2 * width, 2 * height);
    pen.lineCap = "round";
    parts.sort((a, b) => a[0] - b[0]).forEach(([, paint]) => paint());
  }
}
