// Draws a series against the commits of its branch, with its changes marked. The zoom is kept in the URL, as from=COMMIT&to=COMMIT.
(() => {
  const figure = document.querySelector(".chart");
  if (!figure) return;
  const chart = JSON.parse(figure.querySelector("script").textContent);
  const { points, marks, values, levels } = chart;
  const box = figure.querySelector(".plot");
  const xs = points.map((p) => p.x);
  const adjusted = values.some((value, i) => value !== levels[i]);
  const whole = !chart.time && levels.every((level) => level % 1 === 0);
  const spell = (value) => value.toLocaleString("en", { maximumFractionDigits: 2 }) + (chart.time ? "%" : "");

  function element(tag, className, text) {
    return Object.assign(document.createElement(tag), { className, textContent: text });
  }

  // A canvas cannot read the style sheet's colours, so an element does.
  function colour(variable, className = "") {
    const probe = figure.appendChild(element("span", className, ""));
    probe.style.color = `var(${variable})`;
    const found = getComputedStyle(probe).color;
    probe.remove();
    return found;
  }

  const tip = element("div", "tip", "");
  function showTip(u) {
    const i = u.cursor.idx;
    tip.hidden = i == null || values[i] == null;
    if (tip.hidden) return;
    const p = points[i];
    const mark = marks.find((m) => m.at === i);
    const figures = element("div", "", "");
    figures.append(element("strong", "", spell(chart.time ? values[i] : levels[i])), " ");
    if (mark) figures.append(element("span", `toned ${mark.tone}`, mark.text));
    const total = !chart.time && values[i] !== levels[i] && `plain total ${spell(values[i])}`;
    tip.replaceChildren(figures, element("div", "", p.subject), element("div", "faint hash", `${p.commit} · ${p.date}`),
      element("div", "faint", [p.detail, total, p.note].filter(Boolean).join(" · ")));
    const x = u.valToPos(xs[i], "x");
    tip.style.left = `${x + 14 + tip.offsetWidth > u.over.clientWidth ? Math.max(0, x - 14 - tip.offsetWidth) : x + 14}px`;
    tip.style.top = `${Math.max(0, Math.min(u.cursor.top + 14, u.over.clientHeight - tip.offsetHeight))}px`;
  }

  function drawMarks(u, colours, font) {
    const { ctx, bbox } = u;
    const px = devicePixelRatio;
    const x = (i) => u.valToPos(xs[i], "x", true);
    const inView = (i) => xs[i] >= u.scales.x.min && xs[i] <= u.scales.x.max;
    const shown = marks.filter((m) => inView(m.at));
    ctx.save();
    ctx.font = `600 ${11 * px}px ${font}`;
    ctx.textBaseline = "middle";

    ctx.strokeStyle = ctx.fillStyle = colours.faint;
    ctx.lineWidth = px;
    ctx.setLineDash([2 * px, 3 * px]);
    ctx.textAlign = "right";
    let free = -Infinity;
    points.forEach((p, i) => {
      if (!p.note || !inView(i)) return;
      ctx.stroke(new Path2D(`M${x(i)} ${bbox.top}v${bbox.height}`));
      if (x(i) - ctx.measureText(p.note).width < free) return;
      ctx.fillText(p.note, x(i) - 5 * px, bbox.top + bbox.height - 10 * px);
      free = x(i) + 10 * px;
    });
    ctx.setLineDash([]);

    // The largest changes get their labels first, and the rest as far as there is room.
    const size = (m) => Math.abs(levels[m.at] - levels[m.from]);
    const labels = [];
    for (const m of shown.toSorted((a, b) => size(b) - size(a))) {
      const y = u.valToPos(levels[m.at], "y", true);
      ctx.fillStyle = colours[m.tone];
      if (chart.time) { // the commits that may hold the change
        const left = Math.max(bbox.left, x(m.from));
        ctx.globalAlpha = 0.12;
        ctx.fillRect(left, bbox.top, Math.min(bbox.left + bbox.width, x(m.to)) - left, bbox.height);
        ctx.globalAlpha = 1;
      }
      const crowded = shown.length * 14 * px > bbox.width;
      ctx.beginPath();
      ctx.arc(x(m.at), y, (crowded ? 1.8 : 4.5) * px, 0, 2 * Math.PI);
      ctx.fill();
      const width = ctx.measureText(m.text).width;
      const at = { x: Math.min(x(m.at), bbox.left + bbox.width - width / 2), y: y + (levels[m.at] < levels[m.from] ? 15 : -14) * px };
      if (labels.length >= (crowded ? 4 : 20) || labels.some((l) => Math.abs(l.x - at.x) < width + 8 * px && Math.abs(l.y - at.y) < 14 * px)) continue;
      labels.push(at);
      ctx.textAlign = "center";
      ctx.strokeStyle = colours.paper;
      ctx.lineWidth = 4 * px;
      ctx.strokeText(m.text, at.x, at.y);
      ctx.fillText(m.text, at.x, at.y);
    }
    ctx.restore();
  }

  // Ticks stand at commits that were measured, as many as fit.
  function ticks(u, _, min, max) {
    const gap = ((max - min) * 120) / (u.bbox.width / devicePixelRatio);
    const chosen = [];
    for (const x of xs) if (x >= min && x <= max && !(x - chosen.at(-1) < gap)) chosen.push(x);
    return chosen;
  }

  function keepZoom(u) {
    const shown = points.filter((p) => p.x >= u.scales.x.min && p.x <= u.scales.x.max);
    const url = new URL(location);
    for (const [name, p] of [["from", shown[0]], ["to", shown.at(-1)]]) {
      if (p && shown.length < points.length) url.searchParams.set(name, p.commit);
      else url.searchParams.delete(name);
    }
    history.replaceState(null, "", url);
  }

  let plot;
  function draw() {
    const query = new URL(location).searchParams;
    const [from, to] = ["from", "to"].map((name) => points.find((p) => p.commit === query.get(name)));
    const colours = {
      "": colour("--faint"), good: colour("--tone", "good"), bad: colour("--tone", "bad"),
      faint: colour("--faint"), rule: colour("--rule"), accent: colour("--accent"), paper: colour("--paper"),
    };
    const font = getComputedStyle(figure).fontFamily;
    const axis = { stroke: colours.faint, font: `12px ${font}`, ticks: { show: false }, grid: { stroke: colours.rule, width: 1 } };
    const stepped = uPlot.paths.stepped({ align: 1 });
    const dots = { show: true, size: 5, width: 0, fill: colours.faint };
    plot?.destroy();
    plot = new uPlot({
      width: box.clientWidth, height: box.clientHeight, padding: [16, 40, 0, 0], legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { dist: 6 } },
      scales: {
        x: { time: false, min: from?.x, max: to?.x, range: (_, min, max) => (min < max ? [min, max] : [min - 1, min + 1]) },
        y: {
          range: (_, min, max) => {
            const room = (max - min) / 7 || Math.max(1, Math.abs(max) / 50);
            return [min - room, max + room];
          },
        },
      },
      axes: [
        { ...axis, grid: { show: false }, size: 50, gap: 12, lineGap: 1.4, splits: ticks, values: (_, at) => at.map((x) => points[xs.indexOf(x)]).map((p) => `${p.commit.slice(0, 8)}\n${p.date}`) },
        {
          ...axis, size: (_, texts) => 18 + 7 * Math.max(4, ...(texts ?? []).map((text) => text.length)),
          values: (_, at) => at.map((y) => (y < 0 || (whole && y % 1) ? "" : spell(y))),
        },
      ],
      series: [
        {},
        chart.time
          ? { stroke: colours.faint, paths: () => null, points: dots }
          : { show: adjusted, stroke: colours.faint, dash: [4, 4], paths: stepped, points: { show: false } },
        { stroke: colours.accent, width: 2, paths: stepped, points: { show: !chart.time && points.length <= 60, size: 5, fill: colours.accent } },
      ],
      hooks: { draw: [(u) => drawMarks(u, colours, font)], setCursor: [showTip], setScale: [(u, axis) => axis === "x" && keepZoom(u)] },
    }, [xs, values, levels], box);
    plot.over.append(tip);
    tip.hidden = true;

    // A click waits a moment, lest it be the first half of a double click.
    let pending;
    plot.over.onclick = (event) => {
      const url = points[plot.cursor.idx]?.url;
      clearTimeout(pending);
      if (url && event.detail < 2) pending = setTimeout(() => location.assign(url), 250);
    };
  }
  draw();
  addEventListener("themechange", draw);
  new ResizeObserver(() => plot.width !== box.clientWidth && plot.setSize({ width: box.clientWidth, height: box.clientHeight })).observe(box);
})();
