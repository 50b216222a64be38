// Tells the server of a narrow screen and of a clicked row, and saves charts as images.
const phone = window.matchMedia("(max-width: 640px)");
let reported = false;

function save(event) {
  const button = event.target.closest("button[data-format]");
  const chart = button?.closest('[class*="st-key-figure-"]').querySelector(".js-plotly-plot");
  if (chart) {
    const { format, name } = button.dataset;
    const size = { width: chart.clientWidth, height: chart.clientHeight, scale: format === "png" ? 2 : 1 };
    window.Plotly.downloadImage(chart, { format, filename: name, ...size });
  }
}

export default function ({ setStateValue, setTriggerValue }) {
  const report = () => {
    if (phone.matches !== reported) setStateValue("narrow", (reported = phone.matches));
  };
  const pick = (event) => {
    const row = event.target.closest?.("tr[data-pick]");
    const isSelecting = event.type === "click" && !getSelection().isCollapsed;
    if (row && !isSelecting && (event.type === "click" || event.key === "Enter")) {
      setTriggerValue("picked", row.dataset.pick);
    }
  };
  phone.onchange = report;
  document.addEventListener("click", save);
  document.body.onclick = document.body.onkeydown = pick;
  document.body.dataset.listening = "";
  report();
}
