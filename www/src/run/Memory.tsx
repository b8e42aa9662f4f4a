import type { MemoryRow } from "../core/types/MemoryRow";
import { Scroller } from "../shell/Scroller";
import { numbered } from "../shell/text";
import { hexOf } from "./plan";
import { Marked, Pickable, pickWithArrows } from "./Value";

export function Memory({ rows }: { rows: MemoryRow[] }) {
  return (
    <Scroller label="Memory" onKeyDown={pickWithArrows}>
      {rows.length === 0 && (
        <p className="notice">
          There is no memory there. Give an address in hex, a global's name, or a register.
        </p>
      )}
      <table className="dump">
        <tbody>
          {rows.map(({ address, bytes, text }) => (
            <tr key={address}>
              <th scope="row" className="address" title={`0x${address.toString(16)}`}>
                {address.toString(16).slice(-4)}
              </th>
              <td>
                {numbered(bytes).map(([index, [byte, changed]]) => (
                  <Byte key={index} address={address + index} byte={byte} changed={changed} />
                ))}
              </td>
              <td className="characters">{text}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Scroller>
  );
}

interface ByteProps {
  address: number;
  byte: number;
  changed?: boolean;
}

export function Byte({ address, byte, changed = false }: ByteProps) {
  const place = { kind: "memory", address, size: 1 } as const;
  return (
    <Pickable name={`0x${address.toString(16)}`} place={place} className="byte">
      <Marked changed={changed}>{hexOf(byte)}</Marked>
    </Pickable>
  );
}
