#!/usr/bin/env bash
# What profile-ranks adds to a job's start and end, and how soon a running job answers.
# shellcheck source=../launch/common.sh
source "$(dirname "$0")/../launch/common.sh"
# shellcheck source=common.sh
source "$ROOT/tests/bench/common.sh"
unset OMPI_MCA_odls_base_sigkill_timeout
ROUNDS=${ROUNDS:-21}
ms() { calc "1000 * $(seconds "$@")"; }

bare() { ms mpirun -n 2 act; }
wrapped() { ms mpirun -n 2 profile-ranks --no-collect act; }
driven() { ms profile-ranks --no-collect -n 2 act; }
collected() { ms profile-ranks -n 2 act; }
lone() { ms /bin/true; }
lone_wrapped() { OMPI_COMM_WORLD_RANK=0 ms profile-ranks --no-collect /bin/true; }
asked() { ms peek ask out/latest; }
idle() { ms peek beats out/latest; }

added() {
    local more
    more=$(calc "$2 - $3")
    bench_row "$1" "$more ms" "on top of $3 ms for $4" "under 20 ms" "$more < 20"
}

bench_title "Added to start-up plus exit"
read -r floor after alone whole < <(interleave "$ROUNDS" bare wrapped driven collected)
added "mpirun -n 2 profile-ranks --no-collect" "$after" "$floor" "mpirun alone"
added "profile-ranks -n 2 --no-collect" "$alone" "$floor" "mpirun alone"
added "profile-ranks -n 2, with collect-job" "$whole" "$floor" "mpirun alone"
read -r floor after < <(interleave "$ROUNDS" lone lone_wrapped)
added "one rank of /bin/true: supervisor, agent, runtime" "$after" "$floor" "/bin/true"

bench_title "A running job"
rm ready.*
start mpirun -n 2 profile-ranks act dawdle 1
await_ranks 2
read -r floor after < <(interleave "$ROUNDS" idle asked)
bench_row "fresh stacks, saved, on the same node" "$(calc "$after - $floor") ms" \
    "on top of $floor ms to start the asker"
supervisor=$(ps -o ppid= -p "$(<ready.0)")
bench_row "a supervisor's own memory" \
    "$(awk '/^RssAnon/ { print $2 / 1000 }' "/proc/${supervisor// /}/status") MB" "a rank"
touch go
finish

# 128 sleeping ranks, placed as mpirun would place them.
for ((rank = 0; rank < 128; rank++)); do
    OMPI_COMM_WORLD_RANK=$rank OMPI_COMM_WORLD_SIZE=128 PMIX_NAMESPACE=bench$$ \
        profile-ranks --no-collect --sample-hz 0 sleep 17 &
done
wait_until 5 holds beats 'length == 128'
agent=$(ps -o pid=,comm= --ppid "$(jobs -p | paste -sd ,)" | awk '/agent/ { print $1 }')
sleep 5.5 # A young job is watched more closely.
read -r before _ <"/proc/$agent/schedstat"
sleep 10
read -r after _ <"/proc/$agent/schedstat"
bench_row "the agent of 128 ranks" "$(calc "($after - $before) / 1e8") %" "of one core"
wait

bench_title "The watchdog"
took=$(seconds sh -c 'mpirun -n 2 profile-ranks --hang-timeout 2 stall deadlock 0; [ $? = 124 ]')
bench_row "a deadlock, with --hang-timeout 2" "$took s" "whole job" "within 7 s" "$took < 7"
