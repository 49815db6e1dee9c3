import { z } from 'zod';

export const KubeletConfigSchema = z.object({
  /** The `memory.available` thresholds as written: a quantity or a percentage. */
  evictionHard: z.string().nullable(),
  evictionSoft: z.string().nullable(),
  cpuManagerPolicy: z.string(),
  memoryManagerPolicy: z.string(),
});
export type KubeletConfig = Readonly<z.infer<typeof KubeletConfigSchema>>;

const Thresholds = z.object({ 'memory.available': z.string().optional() }).nullish();

const Configz = z.object({
  kubeletconfig: z.object({
    evictionHard: Thresholds,
    evictionSoft: Thresholds,
    cpuManagerPolicy: z.string().default('none'),
    memoryManagerPolicy: z.string().default('None'),
  }),
});

/** Reads the kubelet's `configz`; null if the value is something else. */
export function toKubeletConfig(json: unknown): KubeletConfig | null {
  const config = Configz.safeParse(json).data?.kubeletconfig;
  if (!config) return null;
  return {
    ...config,
    evictionHard: config.evictionHard?.['memory.available'] ?? null,
    evictionSoft: config.evictionSoft?.['memory.available'] ?? null,
  };
}
