import { X } from "lucide-react";
import type { Catalog } from "../core/types/Catalog";
import type { Column } from "../core/types/Column";
import type { Listing } from "../core/types/Listing";
import type { Build } from "../core/useCompilation";
import { LevelSelect, SwitchButtons, TargetSelect } from "../listing/controls";
import { FlagsMenu } from "../listing/FlagsMenu";
import { ListingView } from "../listing/ListingView";
import { IconButton } from "../shell/IconButton";
import { Prose } from "../shell/Prose";
import { counted } from "../shell/text";
import { ExportMenu, FunctionMenu } from "./columnMenus";

interface Props {
  index: number;
  catalog: Catalog;
  column: Column;
  build: Build;
  line: number;
  selected: number | undefined;
  onLine(line: number): void;
  onSelect(row: number | undefined): void;
  onChange(column: Column): void;
  onClose: (() => void) | undefined;
}

export function CompareColumn({
  index,
  catalog,
  column,
  build,
  onChange,
  onClose,
  ...linked
}: Props) {
  const listing = build.output.listings[index];
  const control = { column, onChange };
  const isDiff = index > 0 && column.diff;
  return (
    <section className="column" aria-label={`Column ${index + 1}`}>
      <div className="bar">
        <LevelSelect levels={catalog.levels} {...control} />
        <TargetSelect {...control} />
        <span className="size output">
          {listing && !listing.refusal && <Size listing={listing} isDiff={isDiff} />}
        </span>
        <FunctionMenu functions={listing?.functions ?? []} {...control} />
        <ExportMenu source={build.source} column={column} listing={listing} />
        {onClose && (
          <IconButton label="Close column" onClick={onClose}>
            <X />
          </IconButton>
        )}
      </div>
      <div className="bar switches">
        <FlagsMenu {...control} />
        {column.target === "x86" && <SwitchButtons {...control} />}
        {index > 0 && (
          <button
            type="button"
            className="switch"
            title="Mark what differs from the column on the left"
            aria-pressed={isDiff}
            onClick={() => onChange({ ...column, diff: !isDiff })}
          >
            Diff
          </button>
        )}
      </div>
      {listing && listing.rows.length > 0 ? (
        <ListingView label={`Code at -${column.level}`} rows={listing.rows} {...linked} />
      ) : (
        <p className="notice">{listing && <Prose text={listing.refusal ?? "No code yet."} />}</p>
      )}
    </section>
  );
}

function Size({
  listing: { instructions, bytes, rows },
  isDiff,
}: {
  listing: Listing;
  isDiff: boolean;
}) {
  const count = (wanted: string) =>
    rows.filter(({ kind, change }) => kind === "instruction" && change === wanted).length;
  const detail = isDiff
    ? `+${count("added")} −${count("removed")}`
    : bytes && counted(bytes, "byte");
  return (
    <>
      {counted(instructions, "instruction")}
      {detail ? <small> · {detail}</small> : null}
    </>
  );
}
