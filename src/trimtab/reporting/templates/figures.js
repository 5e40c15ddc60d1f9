// Draws each element that holds a figure in its data-figure attribute.
const TOUCH = matchMedia("(pointer: coarse)").matches;
const FIGURE_CONFIG = {
  displayModeBar: TOUCH ? false : "hover",
  displaylogo: false,
  showSendToCloud: false, // plotly would offer to upload the study's results
  showTips: false,
};

const figureSizes = new ResizeObserver((entries) => entries.forEach((e) => fitFigure(e.target)));

function fitFigure(element) {
  const width = element.clientWidth;
  if (element.layout && width && width !== element.layout.width) Plotly.relayout(element, { width });
}

async function drawFigures(root) {
  if (!window.Plotly) return;
  for (const element of root.querySelectorAll("[data-figure]")) {
    if (!element.isConnected || !element.dataset.figure) continue;
    const { data, layout } = JSON.parse(element.dataset.figure);
    delete element.dataset.figure;
    // On a touch screen, a drag must scroll the page.
    if (TOUCH) layout.dragmode = false;
    await Plotly.react(element, data, { ...layout, width: element.clientWidth }, FIGURE_CONFIG);
    figureSizes.observe(element);
    element.dispatchEvent(new Event("drawn", { bubbles: true }));
    await new Promise((resume) => setTimeout(resume)); // the page stays responsive meanwhile
  }
}

matchMedia("print").addEventListener("change", () => {
  document.querySelectorAll(".figure").forEach(fitFigure);
});
drawFigures(document);
