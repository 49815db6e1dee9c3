import { useEffect, useState } from 'react';
import type { ActionResult, PageAction, PageState } from './protocol.ts';

const TOKEN = `token=${encodeURIComponent(new URLSearchParams(location.search).get('token') ?? '')}`;

export const STOPPED = 'The demo has stopped. Start it again and open the address that it prints.';

export function fileUrl(id: string): string {
  return `/file?id=${encodeURIComponent(id)}&${TOKEN}`;
}

export async function act(action: PageAction): Promise<ActionResult> {
  try {
    const response = await fetch(`/act?${TOKEN}`, { method: 'POST', body: JSON.stringify(action) });
    return response.ok
      ? ((await response.json()) as ActionResult)
      : { error: await response.text() };
  } catch {
    return { error: STOPPED };
  }
}

export function useServerState(): { state: PageState | null; isStopped: boolean } {
  const [state, setState] = useState<PageState | null>(null);
  const [isStopped, setStopped] = useState(false);
  useEffect(() => {
    const events = new EventSource(`/events?${TOKEN}`);
    events.onopen = () => setStopped(false);
    events.onerror = () => setStopped(true);
    events.onmessage = ({ data }: MessageEvent<string>) => setState(JSON.parse(data) as PageState);
    return () => events.close();
  }, []);
  return { state, isStopped };
}
