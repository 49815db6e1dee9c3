import { VERDICTS } from '../../core/node/diagnosis.ts';
import { ProblemError } from '../../core/node/problem.ts';
import { STATUSES } from '../../core/node/report.ts';
import { truncate } from '../../core/node/units.ts';
import { wordDiagnosis } from '../../core/words/diagnosis-json.ts';
import type { GuardedRoute } from '../../platform/http/guarded-route.ts';
import type { DiagnosisQuery, StoredDiagnoses, StoredDiagnosis } from './stored-diagnoses.ts';

const FILTERS = ['cluster', 'node', 'verdict', 'status'];

/** `GET /api/v1/diagnoses[?cluster=…&node=…&verdict=…&status=…]` */
export function diagnosesRoute(token: string, diagnoses: StoredDiagnoses): GuardedRoute {
  return {
    method: 'GET',
    setting: 'API_TOKEN',
    token,
    answer: async (_, params) => (await diagnoses.list(readQuery(params))).map(toJson),
  };
}

/** A mistyped filter is refused, since a script would take the whole fleet, or none, for its answer. */
function readQuery(params: URLSearchParams): DiagnosisQuery {
  for (const name of params.keys()) choose(FILTERS, name, 'filter');
  const valuesOf = (name: string): string[] => {
    const values = params.getAll(name).flatMap((list) => list.split(','));
    if (values.includes(''))
      throw badQuery(`\`${name}\` is empty.`, 'Give a value, or leave it out.');
    return values.map((value) => value.trim().toLowerCase());
  };
  const verdicts = valuesOf('verdict').map((value) => choose(VERDICTS, value, 'verdict'));
  const statuses = valuesOf('status').map((value) => choose(STATUSES, value, 'status'));
  return { clusters: valuesOf('cluster'), nodes: valuesOf('node'), verdicts, statuses };
}

function choose<T extends string>(choices: readonly T[], value: string, noun: string): T {
  const chosen = choices.find((choice) => choice === value);
  if (chosen) return chosen;
  throw badQuery(
    `\`${truncate(value, 60)}\` is no ${noun}.`,
    `Choose from: ${choices.join(', ')}.`,
  );
}

function badQuery(cause: string, next: string): ProblemError {
  return new ProblemError({ code: 'bad-query', cause, next });
}

function toJson({ report, triedAtMs, history, readings }: StoredDiagnosis): object {
  return {
    ...wordDiagnosis(report),
    triedAt: new Date(triedAtMs).toISOString(),
    // Programs know a leak that a restart has freed as `ended`.
    history: history.map(({ at, event, by, text }) => ({
      at,
      event: event === 'freed' ? 'ended' : event,
      by,
      text,
    })),
    readings: readings?.map(({ atMs, rssBytes, liveHeapBytes, goroutines, pods }) => {
      return { at: new Date(atMs).toISOString(), rssBytes, liveHeapBytes, goroutines, pods };
    }),
  };
}
