import { createRoot } from "react-dom/client";
import { App } from "./App";
import { ask, loadFull } from "./core/client";
import { keepForOffline } from "./core/hosting";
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
    // A reader who does anything at all will soon want the rest.
    for (const type of ["pointerdown", "keydown"]) addEventListener(type, loadFull, { once: true });
  },
  (error) =>
    root.render(<p className="notice">The compiler could not be loaded. {String(error)}</p>),
);
