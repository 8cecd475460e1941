// The stage as a Streamlit component.

export default function ({ data, parentElement, setTriggerValue }) {
  const stage = parentElement.querySelector(".gcn-stage")?.stage ?? new Stage(parentElement);
  stage.onPick = (rows) => setTriggerValue("pick", rows);
  // While a new run has nothing to show yet, the old one stays, dimmed.
  stage.box.style.opacity = data ? 1 : 0.3;
  if (!data) return;
  const json = new TextDecoder().decode(data);
  const colour = getComputedStyle(parentElement).color;
  if (json !== stage.json || colour !== stage.colour) stage.show(JSON.parse(json));
  Object.assign(stage, { json, colour });
}
