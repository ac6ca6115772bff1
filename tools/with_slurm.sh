#!/bin/sh
# Runs a command beside a real one-node Slurm, which ends with it. Usage, as root: with_slurm.sh COMMAND...
# It needs Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
# All of it lives in new namespaces, where loopback is the only network.
set -eu
PATH=$PATH:/usr/sbin:/sbin
if [ "$$" != 1 ]; then
    exec unshare --net --uts --pid --fork --kill-child --mount-proc sh "$0" "$@"
fi
hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo  # without a second address, the resolver takes IPv4 for absent

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
mkdir "$folder/state" "$folder/spool"
export SLURM_CONF="$folder/slurm.conf"
cat > "$SLURM_CONF" <<CONFIGURATION
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/slurmd.log
ProctrackType=proctrack/pgid
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=64000
PartitionName=main Nodes=localhost Default=YES State=UP
CONFIGURATION

mungekey --create --keyfile="$folder/munge.key"
munged --force --key-file="$folder/munge.key" --socket="$folder/munge.socket" --pid-file="$folder/munge.pid" \
    --log-file="$folder/munge.log" --seed-file="$folder/munge.seed" 2> /dev/null
slurmctld
slurmd
tries=0
until [ "$(sinfo --noheader --format=%t 2> /dev/null)" = idle ]; do
    tries=$((tries + 1))
    [ "$tries" -lt 60 ] || { tail "$folder"/*.log >&2; echo "Slurm did not start" >&2; exit 2; }
    sleep 0.5
done
"$@"
