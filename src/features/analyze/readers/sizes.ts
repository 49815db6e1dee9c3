const BYTES_BY_UNIT = new Map(
  ['', 'k', 'm', 'g', 't'].flatMap((prefix, power) =>
    ['', 'i', 'ib', 'ibytes', 'b', 'byte', 'bytes']
      .filter((rest) => prefix !== '' || rest.startsWith('b'))
      .map((rest) => [prefix + rest, (rest.startsWith('b') ? 1000 : 1024) ** power] as const),
  ),
);

/** Null if it is no unit. "MB" is a million, as in Grafana, and "M" a mebibyte, as in `top`. */
export function bytesPerUnit(unit: string): number | null {
  return BYTES_BY_UNIT.get(unit.toLowerCase()) ?? null;
}

/** A number as a cell spells it. */
export interface Spelled {
  /** Two values if its one separator may mark decimals or thousands, as in "1,234"; decimals first. */
  readonly values: readonly number[];
  readonly unitBytes: number | null;
}

const CELL = /^\+?(\d[\d.,'’\s]{0,30}|[.,]\d{1,20})(e[-+]?\d{1,3})?\s*([a-z]{0,6})$/i;

/** Reads "125829120", "1.2e+08", "125.829.120", "1,5 GiB" and the like; null for anything else. */
export function readSize(cell: string): Spelled | null {
  const [, digits, exponent = '', unit = ''] = CELL.exec(cell) ?? [];
  const unitBytes = bytesPerUnit(unit);
  if (digits === undefined || (unit !== '' && unitBytes === null)) return null;
  const values = /^\d+(\.\d\d?)? ?$/.test(digits)
    ? [Number(digits.trim() + exponent)]
    : valuesOf(digits.replaceAll(/['’\s]/g, ''), exponent);
  return values.length > 0 ? { values, unitBytes } : null;
}

/** India groups by twos above the last three digits. */
const GROUPED = /^[1-9]\d{0,2}(?:([.,])\d{2,3}(?:\1\d{2,3})*)?$/;

function valuesOf(digits: string, exponent: string): number[] {
  const [, whole = '', mark = '', last = ''] = /^(.*)([.,])(\d*)$/.exec(digits) ?? [];
  if (mark === '') return [Number(digits + exponent)];
  const plain = whole.replaceAll(/[.,]/g, '');
  const mayBeDecimal = !whole.includes(mark) && (plain === whole || GROUPED.test(whole));
  const mayBeThousands = exponent === '' && last.length === 3 && GROUPED.test(digits);
  return [
    ...(mayBeDecimal ? [Number(`${plain}.${last}${exponent}`)] : []),
    ...(mayBeThousands ? [Number(plain + last)] : []),
  ];
}
