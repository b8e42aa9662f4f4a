interface Props<Value> {
  label: string;
  className: string;
  options: (readonly [Value, string])[];
  value: Value;
  onChange(value: Value): void;
}

/** A row of buttons of which one is pressed. */
export function Choice<Value extends string>({
  label,
  className,
  options,
  value,
  onChange,
}: Props<Value>) {
  return (
    <fieldset className={className} aria-label={label}>
      {options.map(([option, title]) => (
        <button
          key={option}
          type="button"
          aria-pressed={option === value}
          onClick={() => onChange(option)}
        >
          {title}
        </button>
      ))}
    </fieldset>
  );
}
