import { useState } from 'react';

/** A position in a list, which outlasts a reload of the tab. */
export function useRememberedIndex(name: string): [number, (index: number) => void] {
  const [index, setIndex] = useState(() => Number(sessionStorage.getItem(name)));
  const remember = (next: number): void => {
    sessionStorage.setItem(name, String(next));
    setIndex(next);
  };
  return [index, remember];
}
