/** `/proc/meminfo` in whole would take a third of the room that the answer has. */
const MEMINFO_LINES =
  'Mem|Buffers|Cached|Swap|(Ina|A)ctive[(]|AnonPages|Shmem:|Slab|SReclaimable|SUnreclaim|KernelStack|PageTables|VmallocUsed|Percpu|HugePages_Total|Hugepagesize|Hugetlb';

/**
 * Prints the machine's memory, and the anonymous memory of the processes of each name in each unit.
 * Unlike RSS, that can be summed: a hundred shims share one binary.
 *
 * - Of a process it opens `status`, `comm` and `cgroup`. Arguments and environments hold secrets.
 * - A process can name itself anything, so `tr` leaves no space, colon or line break in a name.
 * - It prints under the 4,096 bytes that a termination message holds: 30 rows of at most 98.
 * - In a cgroup namespace other pods' paths begin with `/..`, and may lack `kubepods`.
 * - It is POSIX, and does without awk, which minimal hosts lack. The chart's policy pins the text.
 */
export const SCRIPT = `(
export LC_ALL=C
cd /proc || exit
date -u +%Y-%m-%dT%H:%M:%SZ
grep -E '^(${MEMINFO_LINES})' meminfo
row() { printf '%5s %10s %-32s %s\\n' "$@"; }
row COUNT RSSANON UNIT COMMAND
grep -sH '^RssAnon:' [0-9]*/status | while read -r file kib rest; do
  pid=\${file%%/*} path=
  read -r name <"$pid/comm" || continue
  while IFS=: read -r id controller line; do
    path=$line
    [ "$controller" != name=systemd ] || break
  done <"$pid/cgroup" || continue
  case $path in
    *kubepods* | */pod[0-9a-f][0-9a-f]*/*) path=kubepods.slice name= ;;
    *.service/*) path=\${path%%.service/*}.service ;;
    */..) path= ;;
  esac
  unit=\${path##*/}
  printf '%s/%.64s/%.15s\\n' "$kib" "\${unit:--}" "\${name:--}"
done 2>/dev/null | tr -c 'A-Za-z0-9._@/\\\\\\n-' _ | { sort -t/ -k2; echo 0; } | {
  last= count=0 sum=0
  while IFS=/ read -r kib key; do
    if [ "$key" != "$last" ]; then
      [ "$sum" -lt 1024 ] || row "$count" "$sum" "\${last%%/*}" "\${last#*/}"
      last=$key count=0 sum=0
    fi
    count=$((count + 1)) sum=$((sum + kib))
  done
} | sort -k2,2nr | head -n 30
)`;
