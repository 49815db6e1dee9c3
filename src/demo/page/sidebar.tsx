import type { ReactNode } from 'react';
import type { PageState, Scene } from './protocol.ts';

export function About({ realCluster }: Pick<Scene, 'realCluster'>): ReactNode {
  if (realCluster !== null) {
    return (
      <p className="about real">
        <strong>Restarts are real.</strong> Approving one restarts a kubelet in{' '}
        <code>{realCluster}</code>. Only Slack is simulated.
      </p>
    );
  }
  return (
    <details className="about" open={innerWidth >= 800 && innerHeight >= 1000}>
      <summary>The bot is real. Slack, the cluster and restarts are simulated.</summary>
      The metrics and profiles were recorded from real 1.34.3 kubelets, one of them edited to have
      the leak of 1.36. The replay stretches their hour to three days and makes up versions, node
      memory, pod names and an earlier restart of node-1. A library draws the messages, so Slack's
      own look differs a little.
    </details>
  );
}

interface SuggestionsProps extends Pick<PageState, 'suggestions' | 'isAlertFiring'> {
  readonly onRun: (line: string) => void;
  readonly onAlert: () => void;
}

export function Suggestions({
  suggestions,
  isAlertFiring,
  onRun,
  onAlert,
}: SuggestionsProps): ReactNode {
  return (
    <div className="suggestions" role="group" aria-label="Commands to try">
      {isAlertFiring !== null && (
        <button onClick={onAlert}>
          🔔 {isAlertFiring ? 'Resolve the alert' : 'Fire an alert'}
        </button>
      )}
      <h2>
        Try <code>/kubelet-check …</code>
      </h2>
      {suggestions.map(({ text, note }) => (
        <button key={text} onClick={() => onRun(`/kubelet-check ${text}`)}>
          <code>{text || '(nothing)'}</code> <span>{note}</span>
        </button>
      ))}
    </div>
  );
}
