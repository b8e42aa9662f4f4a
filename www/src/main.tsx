import { createRoot } from "react-dom/client";
import { App } from "./App";
import { ask, askFull } from "./core/client";
import { keepForOffline } from "./core/hosting";
import { columnAt } from "./listing/column";
import { start } from "./saved/opening";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/menus.css";
import "./styles/editor.css";
import "./styles/listing.css";
import "./styles/compare.css";

const root = createRoot(document.getElementById("root") ?? document.body);
Promise.all([ask((core) => core.catalog()), start()]).then(
  ([catalog, first]) => {
    root.render(<App catalog={catalog} start={first} />);
    // Only now, so that it finds the compiler in the browser's cache.
    keepForOffline();
    for (const type of ["pointerdown", "keydown"]) addEventListener(type, warmUp, { once: true });
  },
  (error) =>
    root.render(<p className="notice">The compiler could not be loaded. {String(error)}</p>),
);

/** A reader who does anything will soon want the full module, whose first compilation is slow. */
function warmUp() {
  const text = "int f(int n) { int sum = 0; while (n) sum += n--; return sum; }";
  const compiled = askFull((core) =>
    core.session.compare({ language: "c", text }, [columnAt("O2")], true),
  );
  // A failure is told when something is really asked.
  compiled.catch(() => {});
}
