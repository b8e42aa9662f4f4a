// The frame of a drawing. It fits the drawing to the pane, zooms it and exports it.

import { Download, ZoomIn, ZoomOut } from "lucide-react";
import { type ReactNode, useLayoutEffect, useRef, useState } from "react";
import { download } from "../shell/download";
import { IconButton } from "../shell/IconButton";
import { standalone } from "./export";
import "../styles/graph.css";

interface Props {
  label: string;
  fileName: string;
  width: number;
  height: number;
  /** When this changes, the first part that is marked `data-reveal` is brought into view. */
  reveal?: unknown;
  children: ReactNode;
}

/** A drawing shrinks this far to fit the width, or the height. After that the pane scrolls. */
const LEAST_FOR_WIDTH = 0.62;
const LEAST_FOR_HEIGHT = 0.78;
const MOST_SCALE = 1.4;
const ZOOM_STEP = 1.25;
const MOST_ZOOM_STEPS = 5;

export function Sheet({ label, fileName, width, height, reveal, children }: Props) {
  const pane = useRef<HTMLElement>(null);
  const drawing = useRef<SVGSVGElement>(null);
  const [room, setRoom] = useState<{ width: number; height: number }>();
  const [zoom, setZoom] = useState(0);

  useLayoutEffect(() => {
    const element = pane.current;
    if (!element) return;
    // With the scroll bars, so that their coming and going changes nothing.
    const measure = () =>
      setRoom({ width: element.offsetWidth - 12, height: element.offsetHeight - 2 });
    measure();
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => {
    if (reveal === undefined || !room) return;
    const wanted = drawing.current?.querySelector("[data-reveal]");
    wanted?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, [reveal, room]);

  const fit = Math.min(
    Math.max((room?.width ?? width) / width, LEAST_FOR_WIDTH),
    Math.max((room?.height ?? height) / height, LEAST_FOR_HEIGHT),
    MOST_SCALE,
  );
  const scale = fit * ZOOM_STEP ** zoom;
  const zoomBy = (steps: number) =>
    Math.abs(zoom + steps) > MOST_ZOOM_STEPS ? undefined : () => setZoom(zoom + steps);
  const save = () =>
    drawing.current &&
    download(`${fileName}.svg`, standalone(drawing.current, width, height), "image/svg+xml");
  return (
    <div className="sheet">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: Safari scrolls by keyboard only what has focus. */}
      <section className="sheet-pane" ref={pane} aria-label={label} tabIndex={0}>
        {room && (
          <svg
            ref={drawing}
            className="drawing"
            role="img"
            aria-label={label}
            style={{ width: width * scale, height: height * scale }}
          >
            {/* Unlike a viewBox, this can glide to a new size along with the boxes. */}
            <g className="scaled" style={{ scale }}>
              <rect className="paper" width={width} height={height} />
              {children}
            </g>
          </svg>
        )}
      </section>
      <div className="sheet-tools">
        <IconButton label="Zoom out" onClick={zoomBy(-1)}>
          <ZoomOut />
        </IconButton>
        <IconButton label="Zoom in" onClick={zoomBy(1)}>
          <ZoomIn />
        </IconButton>
        <IconButton label="Export as SVG" onClick={save}>
          <Download />
        </IconButton>
      </div>
    </div>
  );
}
