import { registerSW } from "virtual:pwa-register";
import { createRoot } from "react-dom/client";
import { App } from "./App";
import { ask } from "./core/client";
import { loadSettings } from "./saved/settings";
import { firstDocument } from "./saved/useDocument";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/editor.css";
import "./styles/listing.css";
import "./styles/compare.css";
import "./styles/run.css";

registerSW({ immediate: true });

const root = createRoot(document.getElementById("root") ?? document.body);
Promise.all([ask((core) => core.catalog()), firstDocument(), loadSettings()]).then(
  ([catalog, first, settings]) =>
    root.render(<App catalog={catalog} first={first} saved={settings} />),
  (error) =>
    root.render(<p className="notice">The compiler could not be loaded. {String(error)}</p>),
);
