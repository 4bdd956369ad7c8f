// Numbers as people read them. The locale matches the pages that the server renders.

const formatter = (options) => {
  const { format } = new Intl.NumberFormat("en", options);
  return (value) => (value == null ? "–" : format(value));
};

export const count = formatter({ maximumFractionDigits: 0 });
export const decimal = formatter({ minimumFractionDigits: 1, maximumFractionDigits: 1 });
export const percent = formatter({ style: "percent", minimumFractionDigits: 1, maximumFractionDigits: 1 });
export const exact = formatter({ maximumFractionDigits: 20 });
const money = formatter({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
const tiny = formatter({ maximumSignificantDigits: 3 });

/** Pass `cents` to line up a column in which only some amounts have a fraction. */
export function amount(value, cents = !Number.isInteger(value)) {
  if (value && Math.abs(value) < 0.01) return tiny(value);
  return cents ? money(value) : count(value);
}

export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export const duration = (seconds) => (seconds < 1 ? `${tiny(seconds * 1000)} ms` : `${tiny(seconds)} s`);

/** The names of an itemset's items, which are its labels unless the data has display names. */
export const names = (itemset) => itemset.names ?? itemset.items;
