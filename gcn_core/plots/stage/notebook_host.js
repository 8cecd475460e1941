// The stage as a Jupyter widget.

export default {
  render({ model, el }) {
    const status = element(el, "p", { className: "gcn-status" });
    const stage = new Stage(el);
    const picked = element(el, "p", { className: "gcn-status" });
    stage.onPick = (rows) => {
      const scene = JSON.parse(model.get("scenes"))[0];
      const nodes = rows.map((row) => scene.rows.indexOf(row));
      const more = nodes.length > 50 ? ` and ${nodes.length - 50} more` : "";
      picked.textContent = `Picked: ${nodes.slice(0, 50).map((node) => scene.ids[node]).join(", ")}${more}`;
      stage.show([{ ...scene, picked: nodes }]);
    };
    const tell = () => (status.textContent = model.get("status"));
    const draw = () => model.get("scenes") && stage.show(JSON.parse(model.get("scenes")));
    model.on("change:status", tell);
    model.on("change:scenes", draw);
    tell();
    draw();
  },
};
