import { X } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import toyReference from "../../../docs/toy.md";
import { Choice } from "./Choice";
import guide from "./guide.md";
import { IconButton } from "./IconButton";
import keys from "./keys.md";
import { Scroller } from "./Scroller";
import "../styles/help.css";

const PAGES = { Guide: guide, Keys: keys, "Toy reference": toyReference };
type Page = keyof typeof PAGES;

export default function Help({ onClose }: { onClose(): void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [page, setPage] = useState<Page>("Guide");
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} className="help" aria-label="Help" closedby="any" onClose={onClose}>
      <div className="bar">
        <h2>Help</h2>
        <Choice<Page>
          label="Page"
          className="tabs"
          options={Object.keys(PAGES).map((title) => [title as Page, title] as const)}
          value={page}
          onChange={setPage}
        />
        <IconButton label="Close help" onClick={() => dialog.current?.close()}>
          <X />
        </IconButton>
      </div>
      <Scroller key={page} label="Help text">
        <div dangerouslySetInnerHTML={{ __html: PAGES[page] }} />
      </Scroller>
    </dialog>
  );
}
