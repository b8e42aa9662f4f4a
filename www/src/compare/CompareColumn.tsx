import { Download, X } from "lucide-react";
import { ask } from "../core/client";
import type { Catalog } from "../core/types/Catalog";
import type { Column } from "../core/types/Column";
import type { Build } from "../core/useCompilation";
import { LevelSelect, SwitchButtons, TargetSelect } from "../listing/controls";
import { FlagsMenu } from "../listing/FlagsMenu";
import { ListingView } from "../listing/ListingView";
import { download } from "../shell/download";
import { Menu } from "../shell/Menu";
import { Prose } from "../shell/Prose";
import { counted } from "../shell/text";

interface Props {
  /** From 1. */
  number: number;
  catalog: Catalog;
  column: Column;
  build: Build | undefined;
  line: number;
  onLine(line: number): void;
  onChange(column: Column): void;
  onClose: (() => void) | undefined;
}

const TARGET_NOTES = {
  bytecode: "For a machine with no registers",
  llvm: "Before any of LLVM's own passes",
};

export function CompareColumn(props: Props) {
  const { number, catalog, column, build, line, onLine, onChange, onClose } = props;
  const listing = build?.output.listings[number - 1];
  return (
    <section className="column" aria-label={`Column ${number}`}>
      <div className="bar">
        <LevelSelect levels={catalog.levels} column={column} onChange={onChange} />
        <TargetSelect column={column} onChange={onChange} />
        <span className="size output">
          {listing && counted(listing.instructions, "instruction")}
          {listing?.bytes ? <small> · {counted(listing.bytes, "byte")}</small> : null}
        </span>
        {build && column.target === "x86" && <Downloads build={build} column={column} />}
        {onClose && (
          <button
            type="button"
            className="icon"
            aria-label="Close column"
            title="Close column"
            onClick={onClose}
          >
            <X />
          </button>
        )}
      </div>
      <div className="bar switches">
        <FlagsMenu column={column} onChange={onChange} />
        {column.target === "x86" ? (
          <SwitchButtons column={column} onChange={onChange} />
        ) : (
          <small>{TARGET_NOTES[column.target]}</small>
        )}
      </div>
      {listing && listing.rows.length > 0 ? (
        <ListingView
          label={`Code at -${column.level}`}
          rows={listing.rows}
          line={line}
          onLine={onLine}
        />
      ) : (
        <p className="notice">{listing && <Prose text={listing.refusal ?? "No code yet."} />}</p>
      )}
    </section>
  );
}

function Downloads({ build: { source }, column }: { build: Build; column: Column }) {
  async function save(extension: "s" | "o") {
    const contents = await ask<string | Uint8Array | undefined>((core) =>
      extension === "s" ? core.assemblyFile(source, column) : core.objectFile(source, column),
    );
    if (contents !== undefined) download(`main-${column.level}.${extension}`, contents);
  }
  return (
    <Menu name="Download" className="icon" label={<Download />}>
      <button type="button" onClick={() => save("s")}>
        Assembly (.s)
      </button>
      <button type="button" onClick={() => save("o")}>
        Object file (.o)
      </button>
    </Menu>
  );
}
