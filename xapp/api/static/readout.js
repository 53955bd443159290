// The time and the values under the pointer, read back from a chart's own paths.
const BOX = 1000;
const REACH = 30;
const readout = document.getElementById("readout");

function nearestPoint(path, x) {
  const points = [...path.getAttribute("d").matchAll(/(-?\d+) (-?\d+)/g)].map((match) => [+match[1], +match[2]]);
  const nearest = points.reduce((best, point) => (Math.abs(point[0] - x) < Math.abs(best[0] - x) ? point : best), [Infinity]);
  return Math.abs(nearest[0] - x) <= REACH ? nearest : null;
}

function describe(plot, x) {
  const { since, until, low, high, unit } = plot.dataset;
  const time = new Date((+since + ((until - since) * x) / BOX) * 1000);
  const lines = [time.toLocaleTimeString("en-GB", { timeZone: document.body.dataset.zone })];
  for (const path of plot.querySelectorAll(".line")) {
    const point = nearestPoint(path, x);
    const value = point && high - ((high - low) * point[1]) / BOX;
    lines.push(`${path.dataset.name}: ${point ? `${value.toFixed(high - low < 5 ? 2 : 1)} ${unit}` : "no data"}`);
  }
  return lines.join("\n");
}

document.addEventListener("pointermove", ({ target, clientX, clientY }) => {
  const plot = target.closest?.(".plot");
  readout.hidden = !plot;
  if (!plot) return;
  const { left, width } = plot.getBoundingClientRect();
  readout.textContent = describe(plot, ((clientX - left) / width) * BOX);
  readout.style.left = `${Math.min(clientX + 14, innerWidth - readout.offsetWidth - 20)}px`;
  readout.style.top = `${clientY + 14}px`;
});
