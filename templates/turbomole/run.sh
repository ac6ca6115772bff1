#!/bin/sh
# Runs each conformer's TURBOMOLE and COSMOtherm jobs in order. A finished job is not run again.
#   sh run.sh              all conformers in conformers.txt
#   sh run.sh FOLDER...    only these, as conformers.txt lists them; start several at once to use more cores
# COSMOTHERM_HOME is the folder that holds COSMOtherm/ and licensefiles/, if that is not above the program.

cd "$(dirname "$0")" || exit 2
root=$PWD

fail() {
    echo "$conformer/$folder: $1" >&2
    return 1
}

# TURBOMOLE can exit with 0, and print "all done", after a failure.
turbomole() {
    command -v "$1" > /dev/null || fail "$1 is not on the PATH" || return
    sed '/^\$actual step/d' control > control.new && mv control.new control  # left by an earlier failure
    "$@" > "$1.out" 2>&1
}

optimise() {
    turbomole jobex -ri -c 300
    [ -f GEO_OPT_CONVERGED ] || fail "the optimisation has not converged"
}

# $1: how many of the optimised atoms to take, the NHC's coming first.
single_point() {
    awk -v count="$1" '
        BEGIN { print "$coord" }
        /^\$/ { inside = ($1 == "$coord"); next }
        inside && NF >= 4 && taken++ < count
        END { print "$end" }' ../optimisation/coord > coord
    turbomole ridft
    grep -qs 'convergence criteria satisfied' ridft.out && grep -q 'ridft : all done' ridft.out ||
        fail "ridft has not converged"
}

nmr() {
    [ -f .single_point.done ] || fail "mpshift needs the single point" || return
    turbomole mpshift
    grep -qs 'mpshift : all done' mpshift.out || fail "mpshift has not finished"
}

# Writes $3.cosmo and $3.energy from the conductor's single point in $1 and the gas phase's in $2.
# COSMOtherm takes the level from the line after $info, where TURBOMOLE can leave the basis set out.
cosmo_files() {
    basis=$(awk 'sub(/^ *basis *= */, "") { sub(/ *\\ *$/, ""); print $NF; exit }' "$1/control")
    awk -v basis="$basis" '
        info && sub(/;b-p;? *$/, ";b-p;") { $0 = $0 basis }
        { info = ($1 == "$info"); print }' "$1/solute.cosmo" > "$3.cosmo" &&
        awk '!/^\$/ { energy = $2 } END { print energy }' "$2/energy" > "$3.energy"
}

# Prints the compound $2 with all its conformers in the folder $1, and fails if there is none.
compound_lines() {
    shelf=$1 compound=$2
    set -- "$shelf/$compound"_c[0-9]*.cosmo
    [ -f "$1" ] || set -- "$shelf/$compound.cosmo"
    [ -f "$1" ] || return
    count=0
    for file; do
        count=$((count + 1))
        printf 'f = "%s" fdir="%s"' "${file##*/}" "$shelf"
        [ "$count" = 1 ] && printf ' Comp = "%s"' "$compound"
        [ "$#" -gt 1 ] && [ "$count" = 1 ] && printf ' ['
        [ "$#" -gt 1 ] && [ "$count" = "$#" ] && printf ' ]'
        echo
    done
}

# Runs the jobs in the folder $1, which give the files of the compound $2. The first solute that needs them
# does so, and the others wait for it.
compute_solvent() (
    cd "$root" && exec 8>> "$1/.lock" || return
    command -v flock > /dev/null && flock 8
    [ -f "$1/.done" ] && return
    for start in "$1"/c[0-9]; do
        run_conformer "$start" && cosmo_files "$start/conductor" "$start/gas" "$1/$2_${start##*/}" || return
    done
    : > "$1/.done"
)

# $1: the database, $2: the solvent, $3: the jobs that compute it, if its structure is known.
solvent_lines() {
    letter=$(printf %.1s "$2")
    shipped=$home/COSMOtherm/DATABASE-COSMO
    { [ ! -f folders.txt ] || cat folders.txt; printf '%s\n' "$shipped" "$shipped"/COSMObase*; } > .searched
    while IFS= read -r top; do
        [ -d "$top" ] || [ "$top" = "$shipped" ] || [ "$top" = "$shipped/COSMObase*" ] ||
            fail "cosmotherm.folders names $top, which is no folder here" || return
        for place in "$top/$1/$letter" "$top/$1" "$top/$letter" "$top"; do
            compound_lines "$place" "$2" && return
        done
    done < .searched
    [ -n "$3" ] ||
        fail "no $2_c0.cosmo in $shipped/$1; give its folder in cosmotherm.folders, or $2=SMILES in cosmotherm.smiles" ||
        return
    compute_solvent "$3" "$2-computed" || fail "the database has no $2, and its jobs in $3 have failed" || return
    compound_lines "$root/$3" "$2-computed"
}

# $1 and $2: the folders of the conductor's and the gas phase's single points. $3: the solvent's own jobs.
solvation() {
    [ -f "../$1/.single_point.done" ] && [ -f "../$2/.single_point.done" ] ||
        fail "COSMOtherm needs its two single points" || return
    program=$(command -v cosmotherm) || fail "cosmotherm is not on the PATH" || return
    [ -d "${program%/COSMOtherm/*}/COSMOtherm" ] || program=$(readlink -f "$program")
    home=${COSMOTHERM_HOME:-${program%/COSMOtherm/*}}
    [ -d "$home/COSMOtherm" ] || fail "set COSMOTHERM_HOME to the folder that holds COSMOtherm/" || return
    cosmo_files "../$1" "../$2" solute || return
    while IFS= read -r line; do
        case $line in
            @SOLVENT@*) line=${line#* }; solvent_lines "${line% *}" "${line#* }" "$3" || return ;;
            *)
                while [ "${line#*@HOME@}" != "$line" ]; do
                    printf %s "${line%%@HOME@*}$home"
                    line=${line#*@HOME@}
                done
                printf '%s\n' "$line" ;;
        esac
    done < template.inp > job.inp
    rm -f job.out job.tab
    cosmotherm job.inp > cosmotherm.log 2>&1
    [ "$(grep -cs 'END job' job.out)" = "$(grep -c 'tk=' job.inp)" ] || fail "COSMOtherm has not finished"
}

# The lock ends with the last process that holds it, so a killed job leaves none.
run_conformer() (
    conformer=$1
    [ -f "$conformer/steps" ] || { echo "$conformer: not a prepared conformer" >&2; return 1; }
    exec 9>> "$conformer/.lock"
    if command -v flock > /dev/null; then
        flock -n 9
        [ $? != 1 ] || { echo "$conformer: $(cat "$conformer/.holder") is running it" >&2; return 1; }
    fi
    echo "${SLURM_JOB_ID:+job $SLURM_JOB_ID, }process $$ on $(uname -n)" > "$conformer/.holder"
    result=0
    while read -r step folder first second third; do
        [ -f "$conformer/$folder/.$step.done" ] && continue
        if ! (cd "$conformer/$folder" && "$step" "$first" "$second" "$third" < /dev/null && : > ".$step.done"); then
            result=1
            [ "$step" = optimise ] && break
        fi
    done < "$conformer/steps"
    return $result
)

status=0
if [ "$#" = 0 ]; then
    while read -r listed; do run_conformer "$listed" || status=1; done < conformers.txt
fi
for given; do run_conformer "$given" || status=1; done
exit $status
