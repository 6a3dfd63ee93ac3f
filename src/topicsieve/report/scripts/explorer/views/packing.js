// The geometry of the map: circles packed into islands, and islands placed without overlap.

/** @typedef {{ x: number, y: number, radius: number }} Circle */
/** @typedef {{ x: number, y: number, width: number, height: number }} Box From its top left. */

const GAP = 1.5;
// The directions that are tried around each circle. More pack tighter, and take longer.
const DIRECTIONS = 24;
// The share of the map that the islands' boxes are to fill. Higher moves them further from home.
const DENSITY = 0.72;
const STEP = 8;

/**
 * Pack circles, each as near the first as it can lie. Their centre is then at 0, 0.
 * @param {number[]} radii
 */
export function packCircles(radii) {
  /** @type {Circle[]} */
  const circles = [];
  for (const radius of radii) {
    let best = { x: 0, y: 0, radius };
    let nearest = circles.length ? Number.POSITIVE_INFINITY : 0;
    for (const other of circles) {
      for (let turn = 0; turn < DIRECTIONS; turn++) {
        const [angle, reach] = [(2 * Math.PI * turn) / DIRECTIONS, other.radius + radius + GAP];
        const [x, y] = [other.x + reach * Math.cos(angle), other.y + reach * Math.sin(angle)];
        if (x * x + y * y >= nearest) continue;
        if (circles.some((c) => (c.x - x) ** 2 + (c.y - y) ** 2 < (c.radius + radius + 1) ** 2))
          continue;
        [best, nearest] = [{ x, y, radius }, x * x + y * y];
      }
    }
    circles.push(best);
  }
  const [[left, right], [top, bottom]] = /** @type {const} */ (["x", "y"]).map((axis) => [
    Math.min(...circles.map((circle) => circle[axis] - circle.radius)),
    Math.max(...circles.map((circle) => circle[axis] + circle.radius)),
  ]);
  return {
    circles: circles.map((c) => ({
      ...c,
      x: c.x - (left + right) / 2,
      y: c.y - (top + bottom) / 2,
    })),
    width: right - left,
    height: bottom - top,
  };
}

/**
 * Put each box in turn at the free spot nearest its home, on a map that grows downwards if it must.
 * @param {{ width: number, height: number, home: number[] }[]} wanted Homes are in the unit square.
 * @param {number} width
 */
export function placeBoxes(wanted, width) {
  const height = wanted.reduce((sum, box) => sum + box.width * box.height, 0) / (width * DENSITY);
  /** @type {Box[]} */
  const boxes = [];
  for (const box of wanted) {
    const room = Math.max(width - box.width, 0);
    const home = [box.home[0] * room, box.home[1] * Math.max(height - box.height, 0)];
    let [best, nearest] = [{ ...box, x: 0, y: 0 }, Number.POSITIVE_INFINITY];
    for (let y = 0; y < home[1] + nearest; y += STEP) {
      const level = boxes.filter((other) => other.y < y + box.height && y < other.y + other.height);
      // The nearest spot in a line is at home, or touches a neighbour.
      for (const x of [
        home[0],
        ...level.flatMap((o) => [o.x - box.width - 1, o.x + o.width + 1]),
      ]) {
        const distance = Math.hypot(x - home[0], y - home[1]);
        if (x < 0 || x > room || distance >= nearest) continue;
        if (level.some((other) => other.x < x + box.width && x < other.x + other.width)) continue;
        [best, nearest] = [{ ...box, x, y }, distance];
      }
    }
    boxes.push(best);
  }
  const top = Math.min(...boxes.map((box) => box.y));
  return boxes.map((box) => ({ ...box, y: box.y - top }));
}
