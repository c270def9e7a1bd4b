// Which hours of the week bring the clicks.

import { count } from "../format.js";
import { fill, h } from "../ui/dom.js";

const DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

export function hoursOfWeek() {
  const [zone, body] = [h("span", "hint"), h("div", "panel-body picture")];
  const head = h("div", "panel-head", h("div", "tabs", h("h2", null, "Hours of the week")), zone);
  const element = h("section", { class: "card panel", "aria-label": "Hours of the week", "--hue": 255 }, head, body);
  let drawn = "";
  return {
    element,
    /** @param {Stats} stats */
    show({ hours = [], tz }) {
      const most = Math.max(0, ...hours.flat());
      element.hidden = !most;
      zone.textContent = tz.replaceAll("_", " ");
      if (!most || drawn === String(hours)) return;
      drawn = String(hours);
      /** @param {number} day @param {number} hour */
      const words = (day, hour) => `${DAYS[day]}, ${hour}:00 to ${hour + 1}:00: ${count(hours[day][hour], "click")}`;
      const busiest = hours.flat().indexOf(most);
      const summary = `Busiest: ${words(Math.floor(busiest / 24), busiest % 24)}`;
      const cells = hours.map((row, day) => [
        h("span", null, DAYS[day].slice(0, 3)),
        row.map((clicks, hour) =>
          h("i", { class: clicks ? "heated" : null, "--heat": clicks / most, title: words(day, hour) }),
        ),
      ]);
      const scale = [h("span"), [0, 6, 12, 18].map((hour) => h("span", "hour", `${hour}:00`))];
      fill(
        body,
        h("div", { class: "week hint", role: "img", "aria-label": "Clicks by weekday and hour" }, cells, scale),
        h("p", "hint centred", summary),
      );
    },
  };
}
