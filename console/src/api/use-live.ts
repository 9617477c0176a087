import { useDocumentVisibility } from '@mantine/hooks';
import type { QueryKey } from '@tanstack/react-query';
import { useEffect, useEffectEvent, useState } from 'react';
import { queryClient } from './query-client.js';
import { api, withQuery } from './request.js';

const REFRESH_GAP_MS = 300;
const RECONNECT_MS = 2000;

/** Reloads the queries under `queryKey` whenever the watch stream reports a change. True while the stream is open. */
export function useLive(
  namespace: string,
  watched: { service: string } | { config: string },
  queryKey: QueryKey,
): boolean {
  const url = withQuery(api`/watch/${namespace}`, watched);
  // A browser allows six connections to a host over all its tabs, so hidden tabs give theirs up.
  const visible = useDocumentVisibility() === 'visible';
  const [live, setLive] = useState(false);
  const reload = useEffectEvent(() => queryClient.invalidateQueries({ queryKey }));

  useEffect(() => {
    if (!visible) return;
    let source: EventSource;
    let reconnect: number | undefined;
    const refresh = coalesce(() => reload());

    function connect(): void {
      source = new EventSource(url);
      source.addEventListener('snapshot', () => {
        setLive(true);
        refresh();
      });
      source.addEventListener('change', refresh);
      // EventSource gives up for good after a refusal, such as one during an election.
      source.addEventListener('error', () => {
        source.close();
        setLive(false);
        reconnect = window.setTimeout(connect, RECONNECT_MS);
      });
    }

    connect();
    return () => {
      source.close();
      clearTimeout(reconnect);
      setLive(false);
    };
  }, [url, visible]);

  return live;
}

/** However many calls arrive while `task` runs, they cause one more run. */
function coalesce(task: () => Promise<void>): () => void {
  let running = false;
  let wanted = false;
  async function run(): Promise<void> {
    running = true;
    while (wanted) {
      wanted = false;
      await task();
      await new Promise((resolve) => setTimeout(resolve, REFRESH_GAP_MS));
    }
    running = false;
  }
  return () => {
    wanted = true;
    if (!running) void run();
  };
}
