import { X } from "lucide-react";
import { useRef } from "react";
import toyReference from "../../../docs/toy.md";
import { Scroller } from "./Scroller";

const KEYS = [
  ["F8", "Step one instruction"],
  ["F7", "Step back"],
  ["F9", "Run, or stop"],
  ["↑ ↓", "In a listing, move from row to row"],
  ["Esc, then Tab", "Leave the editor"],
  ["Ctrl+F", "In the editor, find and replace"],
];

export function Help() {
  const dialog = useRef<HTMLDialogElement>(null);
  return (
    <>
      <button type="button" className="quiet" onClick={() => dialog.current?.showModal()}>
        Help
      </button>
      <dialog ref={dialog} className="help" aria-label="Help" closedby="any">
        <div className="bar">
          <h2>Help</h2>
          <button
            type="button"
            className="icon"
            aria-label="Close help"
            onClick={() => dialog.current?.close()}
          >
            <X />
          </button>
        </div>
        <Scroller label="Help text">
          <h3>The playground</h3>
          <p>
            The compiler and the emulator run in this page. Nothing that you type leaves your
            browser, and after one visit the page works offline.
          </p>
          <p>
            <b>Compare</b> shows the code in up to four columns, each at its own level, as x86-64,
            stack bytecode or LLVM IR. A source line and its instructions share a colour and a line
            number. Put the cursor on a line, or click an instruction, to read what the optimizer
            did there and why.
          </p>
          <p>
            <b>Run</b> executes that machine code, forwards or backwards. What the last step changed
            is marked. A call into the C library counts as one instruction, and leaves the registers
            that it may use <i>clobbered</i>.
          </p>
          <table>
            <tbody>
              {KEYS.map(([keys, action]) => (
                <tr key={keys}>
                  <th scope="row">
                    <kbd>{keys}</kbd>
                  </th>
                  <td>{action}</td>
                </tr>
              ))}
            </tbody>
          </table>
          <div dangerouslySetInnerHTML={{ __html: toyReference }} />
        </Scroller>
      </dialog>
    </>
  );
}
