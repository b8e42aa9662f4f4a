import { registerSW } from "virtual:pwa-register";
import { createRoot } from "react-dom/client";
import { App } from "./App";
import { ask } from "./core/client";
import { tab } from "./saved/drafts";
import { loadSettings, setupFrom } from "./saved/settings";
import { firstDocument } from "./saved/useDocument";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/editor.css";
import "./styles/listing.css";
import "./styles/compare.css";

registerSW({ immediate: true });

async function start() {
  const [catalog, first, saved] = await Promise.all([
    ask((core) => core.catalog()),
    firstDocument(),
    loadSettings(),
  ]);
  // An example's hint speaks of its own levels. After a reload the reader's choice stands.
  const settings =
    first.example && tab.open !== first.example.id
      ? { ...saved, ...setupFrom(first.example) }
      : saved;
  return <App catalog={catalog} first={first} saved={settings} />;
}

const root = createRoot(document.getElementById("root") ?? document.body);
start()
  .catch((error) => <p className="notice">The compiler could not be loaded. {String(error)}</p>)
  .then((page) => root.render(page));
