import * as z from 'zod';
import { parseQuantity } from './quantity.ts';
import { MIB } from './units.ts';

export const KubeletConfigSchema = z.object({
  /** The `memory.available` thresholds as written: a quantity or a percentage. */
  evictionHard: z.string().nullable(),
  evictionSoft: z.string().nullable(),
  cpuManagerPolicy: z.string(),
  memoryManagerPolicy: z.string(),
  /** The memory of `kubeReserved` and `systemReserved`, 0 if unset. Absent where that was not kept. */
  reserved: z.object({ kubeBytes: z.number(), systemBytes: z.number() }).optional(),
});
export type KubeletConfig = Readonly<z.infer<typeof KubeletConfigSchema>>;

const Thresholds = z.object({ 'memory.available': z.string().optional() }).nullish();
const Reserved = z.object({ memory: z.string().optional() }).nullish();

const Configz = z.object({
  kubeletconfig: z.object({
    evictionHard: Thresholds,
    evictionSoft: Thresholds,
    kubeReserved: Reserved,
    systemReserved: Reserved,
    cpuManagerPolicy: z.string().default('none'),
    memoryManagerPolicy: z.string().default('None'),
  }),
});

/** Reads the kubelet's `configz`; null if the value is something else. */
export function toKubeletConfig(json: unknown): KubeletConfig | null {
  const config = Configz.safeParse(json).data?.kubeletconfig;
  if (!config) return null;
  const { kubeReserved, systemReserved, ...rest } = config;
  return {
    ...rest,
    evictionHard: config.evictionHard?.['memory.available'] ?? null,
    evictionSoft: config.evictionSoft?.['memory.available'] ?? null,
    reserved: {
      kubeBytes: parseQuantity(kubeReserved?.memory) ?? 0,
      systemBytes: parseQuantity(systemReserved?.memory) ?? 0,
    },
  };
}

/** The kubelet's default for `memory.available`. */
const DEFAULT_THRESHOLD_BYTES = 100 * MIB;

/** Pods are evicted once less than `bytes` is available. */
export interface EvictionThreshold {
  readonly bytes: number;
  readonly isAssumed: boolean;
}

/** The higher of the soft and hard thresholds is the one that evicts first. */
export function evictionThresholdOf(
  config: KubeletConfig | null,
  capacityBytes: number | null,
): EvictionThreshold {
  const thresholds = [config?.evictionHard, config?.evictionSoft].flatMap((text) => {
    if (!text?.endsWith('%')) return parseQuantity(text ?? undefined) ?? [];
    const share = Number.parseFloat(text) / 100;
    // The kubelet reads "100%" as "off".
    return capacityBytes !== null && share < 1 ? Math.round(share * capacityBytes) : [];
  });
  const isAssumed = thresholds.length === 0;
  return { bytes: isAssumed ? DEFAULT_THRESHOLD_BYTES : Math.max(...thresholds), isAssumed };
}
