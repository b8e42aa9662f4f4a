import { useState } from "react";
import type { Moment } from "../core/types/Moment";
import { counted } from "../shell/text";
import type { Run } from "./Run";

export function Timeline({ run, moment: { executed, furthest } }: { run: Run; moment: Moment }) {
  /** The thumb stays with the reader's hand while the run catches up. */
  const [wanted, setWanted] = useState<number>();
  return (
    <>
      <input
        type="range"
        className="timeline"
        aria-label="Timeline"
        aria-valuetext={`${executed} of ${counted(furthest, "instruction")}`}
        max={furthest}
        value={wanted ?? executed}
        onChange={({ target: { valueAsNumber: step } }) => {
          setWanted(step);
          run.goTo(step).then(() => setWanted(undefined));
        }}
      />
      <span className="position">
        <span className="executed">{counted(executed, "instruction")} run</span>
        {furthest > executed && ` of ${furthest.toLocaleString("en")}`}
      </span>
    </>
  );
}
