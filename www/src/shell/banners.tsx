// The lines above the workspace: an example's hint, and news of a link or a file.

import { ChevronLeft, ChevronRight, CircleX, Lightbulb, Link, X } from "lucide-react";
import type { ReactNode } from "react";
import { titleOf } from "../saved/drafts";
import { COURSE, type Example } from "../saved/examples";
import { IS_EMBED } from "../saved/links";
import { fromExample, type Opened } from "../saved/opening";
import type { Notice } from "../saved/useDocument";
import { IconButton } from "./IconButton";
import { Prose } from "./Prose";

interface Opens {
  onOpen(opened: Opened): void;
}

export function Hint({ example, onOpen }: Opens & { example: Example }) {
  const place = COURSE.indexOf(example);
  const step = (label: string, lesson: Example | undefined, icon: ReactNode) => (
    <IconButton label={label} onClick={lesson && (() => onOpen(fromExample(lesson)))}>
      {icon}
    </IconButton>
  );
  return (
    <div className="banner hint">
      <Lightbulb />
      <p>
        <b>{example.title}</b> <Prose text={example.hint} />
      </p>
      {place >= 0 && !IS_EMBED && (
        <span className="lessons">
          {step("Previous example", COURSE[place - 1], <ChevronLeft />)}
          {place + 1} of {COURSE.length}
          {step("Next example", COURSE[place + 1], <ChevronRight />)}
        </span>
      )}
    </div>
  );
}

export function NoticeBar(props: Opens & { notice: Notice; onDismiss(): void }) {
  const { notice, onOpen, onDismiss } = props;
  const dismiss = (
    <IconButton label="Dismiss" onClick={onDismiss}>
      <X />
    </IconButton>
  );
  return "refusal" in notice ? (
    <div className="banner is-error" role="alert">
      <CircleX />
      <p>
        {notice.refusal} {!IS_EMBED && "Your own work is as you left it."}
      </p>
      {dismiss}
    </div>
  ) : (
    <div className="banner">
      <Link />
      <p>
        This program came from a link. Your draft <code>{titleOf(notice.displaced)}</code> is kept.{" "}
        <button type="button" className="link" onClick={() => onOpen(notice.displaced)}>
          Back to my draft
        </button>
      </p>
      {dismiss}
    </div>
  );
}
