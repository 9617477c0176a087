import type { ReactNode } from 'react';

// Swedish dates are written the ISO way, which reads the same everywhere.
const LOCAL_TIME = new Intl.DateTimeFormat('sv', { dateStyle: 'short', timeStyle: 'medium' });

export function Time({ iso }: { iso: string }): ReactNode {
  return (
    <time dateTime={iso} title={iso} className="nowrap">
      {LOCAL_TIME.format(new Date(iso))}
    </time>
  );
}

export function formatSize(bytes: number): string {
  return bytes < 1024 ? `${bytes} B` : `${(bytes / 1024).toFixed(1)} KiB`;
}
