import { Share2 } from "lucide-react";
import { useState } from "react";
import { fragmentOf, type Outcome, pageUrl } from "../saved/links";
import type { Opened } from "../saved/opening";
import { CopyButton } from "./CopyButton";
import { Menu } from "./Menu";

/** Without the last two, "Open in the playground" could not leave the frame. */
const SANDBOX =
  "allow-scripts allow-forms allow-downloads allow-popups allow-popups-to-escape-sandbox";

const frameFor = (url: string) =>
  `<iframe src="${url}" title="toyc" width="100%" height="560" style="border: 1px solid #8884" allow="clipboard-write" sandbox="${SANDBOX}"></iframe>`;

export function ShareMenu({ current, line }: { current: Opened; line: number }) {
  const [made, setMade] = useState<Outcome<string>>();
  function make() {
    setMade(undefined);
    fragmentOf(current.source, line, current.setup).then(setMade, (error) =>
      setMade({ Err: String(error) }),
    );
  }
  const label = (
    <>
      <Share2 /> <span className="wide-only">Share</span>
    </>
  );
  return (
    <Menu name="Share" className="quiet" label={label} onOpen={make}>
      <div className="share">
        {made && "Err" in made && <p role="alert">No link can be made: {made.Err}.</p>}
        {made && "Ok" in made && (
          <>
            <Field label="Link" text={pageUrl(made.Ok)} />
            <p>It holds the source, the options, this view, and a run's input and step.</p>
            <Field label="Embed code" text={frameFor(pageUrl(made.Ok, { embed: true }))} />
            <p>For a course page. Readers can edit it, reset it, or open it here.</p>
          </>
        )}
      </div>
    </Menu>
  );
}

function Field({ label, text }: { label: string; text: string }) {
  return (
    <>
      <h2>{label}</h2>
      <div className="field">
        <input
          type="text"
          readOnly
          aria-label={label}
          value={text}
          onFocus={({ target }) => target.select()}
        />
        <CopyButton label={`Copy the ${label.toLowerCase()}`} className="icon" text={() => text} />
      </div>
    </>
  );
}
