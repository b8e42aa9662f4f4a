import { CircleHelp, ExternalLink, RotateCcw, Settings } from "lucide-react";
import { lazy, Suspense, useCallback, useState } from "react";
import { ask } from "../core/client";
import { useAnswer } from "../core/useAnswer";
import icon from "../icon.svg";
import { currentFragment, fragmentOf, pageUrl } from "../saved/links";
import { type Attempt, fromLink, type Opened } from "../saved/opening";
import { type Preferences, preferences, setPreferences } from "../saved/preferences";
import { inSyntax, type Setup } from "../saved/setup";
import { Choice } from "./Choice";
import { DraftMenu, ExampleMenu } from "./documentMenus";
import { useSettled } from "./hooks";
import { Menu } from "./Menu";
import { ShareMenu } from "./ShareMenu";

const Help = lazy(() => import("./Help"));

interface Props {
  current: Opened;
  line: number;
  onOpen(attempt: Attempt): void;
  onFile(file: File): void;
  onSetup(changed: (before: Setup) => Setup): void;
}

const TITLE = (
  <h1>
    <img src={icon} alt="" /> <span>toyc</span>
  </h1>
);

export function Header({ current, line, onOpen, onFile, onSetup }: Props) {
  const [showsHelp, setShowsHelp] = useState(false);
  return (
    <header className="masthead">
      {TITLE}
      <ExampleMenu current={current} onOpen={onOpen} />
      <DraftMenu current={current} onOpen={onOpen} onFile={onFile} />
      <p className="tagline">An optimizing compiler that shows its work</p>
      <ShareMenu current={current} line={line} />
      <SettingsMenu onSetup={onSetup} />
      <button type="button" className="quiet" onClick={() => setShowsHelp(true)}>
        <CircleHelp /> <span className="wide-only">Help</span>
      </button>
      <Suspense>{showsHelp && <Help onClose={() => setShowsHelp(false)} />}</Suspense>
    </header>
  );
}

function SettingsMenu({ onSetup }: Pick<Props, "onSetup">) {
  const [{ theme, intel }, setShown] = useState(preferences);
  function change(changes: Partial<Preferences>) {
    setPreferences(changes);
    setShown(preferences);
  }
  const label = (
    <>
      <Settings /> <span className="wide-only">Settings</span>
    </>
  );
  return (
    <Menu name="Settings" className="quiet" label={label}>
      <div className="settings" data-stays>
        Theme
        <Choice<Preferences["theme"]>
          label="Theme"
          className="segmented"
          options={[
            ["system", "System"],
            ["light", "Light"],
            ["dark", "Dark"],
          ]}
          value={theme}
          onChange={(chosen) => change({ theme: chosen })}
        />
        Assembly
        <Choice
          label="Syntax"
          className="segmented"
          options={[
            ["att", "AT&T"],
            ["intel", "Intel"],
          ]}
          value={intel ? "intel" : "att"}
          onChange={(chosen) => {
            change({ intel: chosen === "intel" });
            onSetup((setup) => inSyntax(setup, chosen === "intel"));
          }}
        />
      </div>
    </Menu>
  );
}

/** The link out of an embed follows the reader's changes, after a pause this long. */
const LINK_MILLISECONDS = 150;

export function EmbedHeader({ current, line, onOpen }: Omit<Props, "onFile" | "onSetup">) {
  const { source, setup } = useSettled(current, LINK_MILLISECONDS);
  const question = useCallback(() => fragmentOf(source, line, setup), [source, line, setup]);
  const { answer } = useAnswer(ask, question);
  const fragment = answer && "Ok" in answer ? answer.Ok : currentFragment();
  const reset = () =>
    currentFragment() ? fromLink(currentFragment()).then(onOpen) : location.reload();
  return (
    <header className="masthead is-embed">
      {TITLE}
      <button type="button" className="quiet" aria-label="Reset the example" onClick={reset}>
        <RotateCcw /> Reset
      </button>
      <a href={pageUrl(fragment)} target="_blank" rel="noopener">
        Open in the playground <ExternalLink />
      </a>
    </header>
  );
}
