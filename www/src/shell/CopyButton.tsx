import { Check, Copy } from "lucide-react";
import { useEffect, useState } from "react";

interface Props {
  label: string;
  /** With "icon" the label is only a tooltip. */
  className: string;
  text(): string | Promise<string>;
}

const NOTICE_MILLISECONDS = 1500;

export function CopyButton({ label, className, text }: Props) {
  const [outcome, setOutcome] = useState<"Copied" | "The browser refuses to copy">();
  useEffect(() => {
    const timer = outcome && setTimeout(() => setOutcome(undefined), NOTICE_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [outcome]);

  async function copy() {
    try {
      await navigator.clipboard.writeText(await text());
      setOutcome("Copied");
    } catch {
      setOutcome("The browser refuses to copy");
    }
  }
  return (
    <button
      type="button"
      className={className}
      aria-label={label}
      title={outcome ?? label}
      data-stays
      onClick={copy}
    >
      {outcome === "Copied" ? <Check /> : <Copy />}
      {className !== "icon" && <span aria-live="polite">{outcome ?? label}</span>}
    </button>
  );
}
