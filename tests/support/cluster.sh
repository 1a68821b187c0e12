# shellcheck shell=bash
# A real, throwaway Slurm with nodes n1 and n2, of 4 CPUs each. Source this after common.sh:
#
#     suite_setup() { cluster_start; }
#     suite_teardown() { cluster_stop; }
#
# sbatch, srun, squeue and the rest then reach it, and only it. It has a network namespace of its
# own, so several can run at once and nothing listens on the machine's ports. It needs root, or
# user namespaces.
#
# As at most sites, jobs are tracked and limited with cgroups, where that can be done: as root, on
# cgroup v1. Slurm then signals only a task's first process, and --mem is enforced. Elsewhere, or
# with CLUSTER_TRACKER=linuxproc, it signals every process. CLUSTER_HIDEPID=1 mounts the nodes'
# /proc with hidepid=2, which needs root. CLUSTER_GPUS=N gives each node N GPUs, which are empty files.

CLUSTER_CLIENTS=(sbatch srun salloc squeue sinfo scancel scontrol sacct)

# cluster_start [LINE]...: each LINE is added to slurm.conf.
# shellcheck disable=SC2120 # most callers give none
cluster_start() {
    # Not under $TMPDIR: a socket's path must be short, and munged wants one that all can search.
    CLUSTER=$(mktemp -d /tmp/rankwise-slurm.XXXXXX) && chmod 755 "$CLUSTER" || return
    CLUSTER_DAEMONS=() CLUSTER_OUTER_PATH=$PATH
    mkdir -p "$CLUSTER"/{bin,state,n1/tmp,n2/tmp}
    CLUSTER_CGROUPS=()
    [[ ${CLUSTER_TRACKER-} == linuxproc ]] || cluster_make_cgroups
    cluster_write_conf "$@" >"$CLUSTER/slurm.conf"
    # With Slurm 22's default fence, about one two-node MPI_Init in 150 crashes in Open MPI 4.1.
    echo PMIxCollFence=ring >"$CLUSTER/mpi.conf"
    if ! PATH=$PATH:/usr/sbin:/sbin cluster_boot; then
        echo "the test cluster did not start:" >&2
        tail -n 5 "$CLUSTER"/*.log >&2
        cluster_stop
        return 1
    fi
    export SLURM_CONF=$CLUSTER/slurm.conf
    # Without root each node has its own user namespace, and UCX cannot reach a peer through /proc.
    ((UID == 0)) || export UCX_TLS=self,sysv
    PATH=$CLUSTER/bin:$PATH
}

cluster_stop() {
    local i pid born cgroup
    [[ -d ${CLUSTER-} ]] || return 0
    [[ ! -e $CLUSTER/up ]] || cluster_cancel_all
    for ((i = ${#CLUSTER_DAEMONS[@]} - 1; i >= 0; i--)); do
        read -r pid born <<<"${CLUSTER_DAEMONS[i]}"
        # They keep nothing worth a slow, clean exit.
        [[ $(cluster_birth "$pid") != "$born" ]] || kill -KILL "$pid"
    done
    for cgroup in "${CLUSTER_CGROUPS[@]}"; do
        wait_until 20 cluster_remove_cgroup "$cgroup" || echo "$cgroup is still in use" >&2
    done
    rm -rf "$CLUSTER"
    PATH=$CLUSTER_OUTER_PATH
    unset CLUSTER SLURM_CONF
}

cluster_has_cgroups() {
    ((${#CLUSTER_CGROUPS[@]} == 4))
}

# cluster_run COMMAND...: run it inside the cluster's network, as on a login node.
cluster_run() {
    "$CLUSTER/enter" "$@"
}

# cluster_state JOB: PENDING, RUNNING, COMPLETED, FAILED, ...; a line for each task of an array.
cluster_state() {
    squeue --noheader --states=all --jobs="$1" --format=%T
}

# cluster_is JOB STATE: for wait_until.
cluster_is() {
    [[ $(cluster_state "$1") == "$2" ]]
}

# cluster_wait [SECONDS]: until no job is left in the queue.
cluster_wait() {
    wait_until "${1:-120}" cluster_queue_is_empty
}

cluster_cancel_all() {
    [[ -d ${CLUSTER-} ]] || return 0
    "$CLUSTER/bin/scancel" --user="$(id -un)" && cluster_wait 30
}

cluster_queue_is_empty() {
    [[ -z $(squeue --noheader --format=%i) ]]
}

cluster_write_conf() {
    cat <<EOF
ClusterName=test
# Open MPI names its shared memory after the node and the job, so clusters must not share job ids.
FirstJobId=$((100000 + $$ % 32768 * 1000))
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$CLUSTER/munge.socket
StateSaveLocation=$CLUSTER/state
SlurmctldPidFile=$CLUSTER/slurmctld.pid
SlurmdPidFile=$CLUSTER/%n.pid
SlurmdSpoolDir=$CLUSTER/%n
TmpFS=$CLUSTER/%n/tmp
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
MpiDefault=none
MailProg=/bin/true
KillWait=${CLUSTER_KILL_WAIT:-2}
MessageTimeout=60
ReturnToService=2
NodeName=n1 NodeAddr=127.0.0.1 Port=6821 CPUs=4 RealMemory=4000 ${CLUSTER_GPUS:+Gres=gpu:$CLUSTER_GPUS}
NodeName=n2 NodeAddr=127.0.0.1 Port=6822 CPUs=4 RealMemory=4000 ${CLUSTER_GPUS:+Gres=gpu:$CLUSTER_GPUS}
PartitionName=debug Nodes=n1,n2 Default=YES
EOF
    if cluster_has_cgroups; then
        printf '%s\n' ProctrackType=proctrack/cgroup TaskPlugin=task/cgroup \
            SelectTypeParameters=CR_CPU_Memory DefMemPerCPU=900
    else
        printf '%s\n' ProctrackType=proctrack/linuxproc TaskPlugin=task/none SelectTypeParameters=CR_CPU
    fi
    if [[ ${CLUSTER_GPUS-} ]]; then
        echo GresTypes=gpu
        seq -f "$CLUSTER/gpu%g" "$CLUSTER_GPUS" | xargs touch
        echo "Name=gpu File=$CLUSTER/gpu[1-$CLUSTER_GPUS]" >"$CLUSTER/gres.conf"
    fi
    printf '%s\n' "$@"
}

# Each node's lie below our own, so they stay within our limits. The node sees them as the root.
cluster_make_cgroups() {
    local controller node own
    for controller in freezer memory; do
        own=/sys/fs/cgroup/$controller$(sed -n "s/^[0-9]*:$controller://p" /proc/self/cgroup)
        ((UID == 0)) && [[ -w $own/cgroup.procs ]] || return 0
        for node in n1 n2; do
            mkdir -p "$own/${CLUSTER##*/}-$node" "$CLUSTER/cgroup/$controller" || return 0
            CLUSTER_CGROUPS+=("$own/${CLUSTER##*/}-$node")
        done
    done
    printf '%s\n' CgroupPlugin=cgroup/v1 "CgroupMountpoint=$CLUSTER/cgroup" ConstrainRAMSpace=yes \
        ConstrainSwapSpace=yes >"$CLUSTER/cgroup.conf"
}

# Whatever is left in it was started by this cluster.
cluster_remove_cgroup() {
    local left
    mapfile -t left < <(find "$1" -name cgroup.procs -exec cat {} + 2>/dev/null)
    ((${#left[@]} == 0)) || kill -KILL "${left[@]}" 2>/dev/null
    find "$1" -depth -type d -exec rmdir {} + 2>/dev/null
    [[ ! -d $1 ]]
}

# cluster_node_script NODE: what brings it up, in mount and UTS namespaces of its own.
cluster_node_script() {
    local cgroup controller
    echo "hostname $1; mount --bind $CLUSTER/hosts /etc/hosts"
    [[ -z ${CLUSTER_HIDEPID-} ]] || echo 'mount -t proc -o hidepid=2 proc /proc'
    if cluster_has_cgroups; then
        for cgroup in "${CLUSTER_CGROUPS[@]}"; do
            [[ $cgroup != *-$1 ]] || echo "echo \$\$ >'$cgroup/cgroup.procs'"
        done
        echo "exec unshare --cgroup sh -ec '"
        for controller in freezer memory; do
            echo "mount -t cgroup -o $controller cgroup $CLUSTER/cgroup/$controller"
        done
        echo "exec slurmd -D -N $1'"
    else
        echo "exec setpriv --inh-caps=-all --ambient-caps=-all slurmd -D -N $1"
    fi
}

# When the process started, so that a pid that was handed on to another is never signalled.
cluster_birth() {
    sed 's/.*) //' "/proc/$1/stat" 2>/dev/null | cut -d ' ' -f 20
}

# cluster_spawn NAME COMMAND...
cluster_spawn() {
    setsid "${@:2}" </dev/null &>"$CLUSTER/$1.log" &
    CLUSTER_DAEMONS+=("$! $(cluster_birth $!)")
    disown $!
}

cluster_boot() {
    local as_user=() node
    ((UID == 0)) || as_user=(--user --map-current-user --keep-caps)
    cluster_start_network "${as_user[@]}" && cluster_start_munge || return

    cluster_spawn slurmctld "$CLUSTER/enter" slurmctld -D -c -i
    wait_until 60 cluster_controller_listens || return

    # Open MPI names its shared memory after the host, so each node needs a name, which resolves.
    echo "127.0.0.1 localhost $(hostname -s) n1 n2" >"$CLUSTER/hosts"
    for node in n1 n2; do
        cluster_spawn $node "$CLUSTER/enter" unshare "${as_user[@]}" --uts --mount \
            sh -ec "$(cluster_node_script $node)"
    done
    wait_until 60 cluster_nodes_are_idle && touch "$CLUSTER/up"
}

cluster_start_network() {
    local client holder
    # Slurm resolves no name while 127.0.0.1 is the only address.
    # shellcheck disable=SC2016 # expanded by the inner shell
    cluster_spawn network unshare "$@" --net sh -ec '
        ip link set lo up
        ip address add 127.0.0.2/8 dev lo
        touch "$1"
        exec sleep infinity
    ' - "$CLUSTER/network.ready"
    holder=$!
    wait_until 20 test -e "$CLUSTER/network.ready" || return

    cat >"$CLUSTER/enter" <<EOF
#!/bin/sh
export SLURM_CONF=$CLUSTER/slurm.conf
[ "\$(readlink /proc/self/ns/net)" = '$(readlink "/proc/$holder/ns/net")' ] && exec "\$@"
exec nsenter --target $holder --net ${1:+--user --preserve-credentials} "\$@"
EOF
    for client in "${CLUSTER_CLIENTS[@]}"; do
        printf '#!/bin/sh\nexec %s/enter %s "$@"\n' "$CLUSTER" "$(command -v "$client")" \
            >"$CLUSTER/bin/$client"
    done
    chmod +x "$CLUSTER/enter" "$CLUSTER"/bin/*
}

cluster_start_munge() {
    (umask 077 && head -c 128 /dev/urandom >"$CLUSTER/munge.key")
    cluster_spawn munged munged --foreground --key-file="$CLUSTER/munge.key" \
        --socket="$CLUSTER/munge.socket" --pid-file="$CLUSTER/munged.pid" \
        --seed-file="$CLUSTER/munge.seed"
    wait_until 20 test -S "$CLUSTER/munge.socket"
}

cluster_controller_listens() {
    [[ -n $(cluster_run ss --no-header --listening --tcp 'sport = :6817') ]]
}

cluster_nodes_are_idle() {
    [[ $(cluster_run sinfo --noheader --format='%D %t' 2>&1) == '2 idle' ]]
}
