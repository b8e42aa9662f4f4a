import { X } from "lucide-react";
import { useState } from "react";
import { PastedText } from "../assembly/PastedText";
import type { Catalog } from "../core/types/Catalog";
import type { Column } from "../core/types/Column";
import type { Listing } from "../core/types/Listing";
import type { Source } from "../core/types/Source";
import type { Build } from "../core/useCompilation";
import { hasLevel, isCompiled, TARGET_TITLES } from "../listing/column";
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
  onOpen(source: Source): void;
  onRun(): void;
  onClose: (() => void) | undefined;
}

export function CompareColumn({
  index,
  catalog,
  column,
  build,
  onChange,
  onOpen,
  onRun,
  onClose,
  ...linked
}: Props) {
  const listing = build.output.listings[index];
  const control = { column, onChange };
  const { source } = build;
  const [isOwn, isPasted] = [isCompiled(column, source), column.author === "pasted"];
  const [hidesText, setHidesText] = useState(false);
  const isDiff = index > 0 && column.diff;
  return (
    <section className="column" aria-label={`Column ${index + 1}`}>
      <div className="bar">
        {hasLevel(column, source) && <LevelSelect levels={catalog.levels} {...control} />}
        <TargetSelect label="Target" source={source} titles={TARGET_TITLES} canPaste {...control} />
        <span className="size output">
          {listing && !listing.refusal && <Size listing={listing} isDiff={isDiff} />}
        </span>
        <FunctionMenu functions={listing?.functions ?? []} {...control} />
        <ExportMenu
          source={source}
          column={build.columns[index] ?? column}
          listing={listing}
          onOpen={onOpen}
          onRun={onRun}
        />
        {onClose && (
          <IconButton label="Close column" onClick={onClose}>
            <X />
          </IconButton>
        )}
      </div>
      <div className="bar switches">
        {isOwn && <FlagsMenu {...control} />}
        {isPasted && (
          <button
            type="button"
            className="switch"
            title="Show the pasted text, to edit it"
            aria-pressed={!hidesText}
            onClick={() => setHidesText(!hidesText)}
          >
            Text
          </button>
        )}
        {(column.target === "x86" || !isOwn) && (
          <SwitchButtons without={isOwn ? [] : ["names"]} {...control} />
        )}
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
      {isPasted && !hidesText && <PastedText {...control} />}
      {listing && listing.rows.length > 0 ? (
        <ListingView
          label={isOwn ? `Code at -${column.level}` : `Code of column ${index + 1}`}
          rows={listing.rows}
          {...linked}
        />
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
