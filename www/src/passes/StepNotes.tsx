// What stands beside a step's code: its remarks, and for `ssa` the dominators and the phis.

import type { CSSProperties } from "react";
import { DecisionCode } from "../compare/DecisionItem";
import type { PhiReason } from "../core/types/PhiReason";
import type { SsaView } from "../core/types/SsaView";
import type { StepDetail } from "../core/types/StepDetail";
import type { StepRemark } from "../core/types/StepRemark";
import { hueClass } from "../listing/hue";
import { Prose } from "../shell/Prose";
import { classes, counted, numbered } from "../shell/text";

interface Props {
  detail: StepDetail;
  line: number;
  phi: PhiReason | undefined;
  onLine(line: number): void;
  onPhi(phi: PhiReason): void;
}

export function StepNotes({ detail, line, phi, onLine, onPhi }: Props) {
  const { ssa, remarks, remarksLeftOut } = detail;
  const groups = [
    ["What it did", remarks.filter((it) => !it.decision.refused)],
    ["What it refused", remarks.filter((it) => it.decision.refused)],
  ] as const;
  return (
    <>
      {ssa && <SsaNotes ssa={ssa} chosen={phi} onPhi={onPhi} />}
      {groups.map(
        ([title, group]) =>
          group.length > 0 && (
            <div key={title}>
              <h3>{title}</h3>
              {numbered(group).map(([key, remark]) => (
                <Remark
                  key={key}
                  remark={remark}
                  isSelected={remark.line === line}
                  onLine={onLine}
                />
              ))}
            </div>
          ),
      )}
      {remarksLeftOut > 0 && (
        <p className="aside">{counted(remarksLeftOut, "more remark")} not shown.</p>
      )}
    </>
  );
}

interface RemarkProps {
  remark: StepRemark;
  isSelected: boolean;
  onLine(line: number): void;
}

function Remark({ remark: { line, decision }, isSelected, onLine }: RemarkProps) {
  return (
    <button
      type="button"
      className={classes("card", line !== null && hueClass(line))}
      aria-pressed={isSelected}
      onClick={() => line !== null && onLine(line)}
    >
      <span>
        {line !== null && <b>Line {line}: </b>}
        <Prose text={decision.reason} />
      </span>
      <DecisionCode decision={decision} />
    </button>
  );
}

interface SsaProps {
  ssa: SsaView;
  chosen: PhiReason | undefined;
  onPhi(phi: PhiReason): void;
}

const MOST_INDENT = 8;

function SsaNotes({ ssa, chosen, onPhi }: SsaProps) {
  return (
    <>
      <table className="dominators">
        <thead>
          <tr>
            <th>Dominator tree</th>
            <th>Frontier</th>
          </tr>
        </thead>
        <tbody>
          {ssa.blocks.map(({ id, label, depth, frontier }) => (
            <tr key={id} className={classes(id === chosen?.from && "is-tagged")}>
              <td style={{ "--depth": Math.min(depth, MOST_INDENT) } as CSSProperties}>
                {depth > 0 && <span className="twig" />}
                {label} {depth > MOST_INDENT && <small>depth {depth}</small>}
              </td>
              <td>{frontier.join(", ") || "none"}</td>
            </tr>
          ))}
        </tbody>
      </table>
      <h3>Phis</h3>
      {numbered(ssa.phis).map(([key, phi]) => (
        <button
          key={key}
          type="button"
          className={classes("card", phi.line !== null && hueClass(phi.line))}
          aria-pressed={phi === chosen}
          onClick={() => onPhi(phi)}
        >
          <code className={classes("phi", phi.isPlaced && "is-placed")}>{phi.title}</code>
          <span>
            <Prose text={phi.reason} />
          </span>
        </button>
      ))}
      {ssa.phis.length === 0 && (
        <p className="aside">None: no variable is assigned in a block that has a frontier.</p>
      )}
      {ssa.leftOut && <p className="aside">{ssa.leftOut}</p>}
    </>
  );
}
