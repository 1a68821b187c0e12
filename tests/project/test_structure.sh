#!/usr/bin/env bash
# The source keeps to what share/doc/internals/architecture.md says, and the manual holds together.
# shellcheck source=../support/common.sh
source "$(dirname "$0")/../support/common.sh"

# "FILE HEADER" for each include of one of our own headers, both relative to lib/.
includes() {
    (cd "$ROOT/lib" && grep -rE '^#include "[a-z]+/' . | sed -E 's|^\./([^:]*):#include "([^"]*)".*|\1 \2|')
}

# Reads pairs of names, and prints the circles among them.
circles() {
    awk '$1 != $2' | sort -u | { tsort >/dev/null; } 2>&1
}

test_includes_point_down_the_layers() {
    local -A layer
    local level folder file header
    while read -r level folder; do
        layer[$folder]=$level
    done < <(awk -F' *[|`]+ *' '$2 ~ /^[0-9]$/ { print $2, $4 }' "$ROOT/share/doc/internals/architecture.md")
    assertEquals 'the table was read' 0 "${layer[common]-}"

    while read -r file header; do
        folder=${file%%/*}
        if [[ -z ${layer[$folder]-} ]]; then
            fail "lib/$folder is not in architecture.md"
        elif [[ $header != "$folder"/* ]] &&
            { [[ $header == runtime/* ]] || ((layer[${header%%/*}] >= layer[$folder])); }; then
            fail "lib/$file includes $header"
        fi
    done < <(includes)
}

test_the_parts_of_a_folder_include_each_other_one_way() {
    assertEquals '' "$(includes | sed -E 's|/[^/ ]*( \|$)|\1|g' | circles)"
}

# By the symbols that each object defines and uses, so a shared header hides nothing.
test_no_files_call_each_other_in_a_circle() {
    local flavour source objects
    for flavour in tools runtime heat; do
        objects=()
        while read -r source; do
            [[ ! -e $BUILD/obj/$flavour/${source%.c}.o ]] || objects+=("${source%.c}.o")
        done < <(cd "$ROOT" && find lib -name '*.c')
        assertTrue "no objects in $flavour" "((${#objects[@]} > 10))"
        assertEquals "$flavour" '' "$(cd "$BUILD/obj/$flavour" && nm -gA "${objects[@]}" | awk '
            { split($1, name, ":") }
            $2 == "U" { uses[name[1] " " $3] }
            $2 == "T" && $3 ~ /_/ && $3 !~ /^_/ { owner[$3] = name[1] }
            END { for (use in uses) { split(use, pair, " "); if (pair[2] in owner) print pair[1], owner[pair[2]] } }' |
            circles)"
    done
}

test_lib_is_small_and_tests_mirror_it() {
    local folder folders=("$ROOT"/lib/*/)
    assertTrue "${#folders[@]} folders in lib" "((${#folders[@]} <= 13))"
    for folder in "$ROOT"/tests/*/; do
        folder=$(basename "$folder")
        [[ " bench data fuzz project stress support " == *" $folder "* || -d $ROOT/lib/$folder ]] ||
            fail "tests/$folder has no twin in lib"
    done
}

# A sentence may mention one; a string without blanks is a path or a pattern.
test_the_runs_files_are_named_in_one_place() {
    local list=$ROOT/lib/rundir/folder/files.h names macro
    names=$(sed -nE 's/^#define RUNFILE_[A-Z_]+ "(.*[-.].*)"$/\1/p' "$list" | sed 's/\./\\./g' | paste -sd'|')
    assert_has "$names" 'summary\.json'
    assertEquals '' "$(cd "$ROOT" && grep -rnE --include='*.[ch]' "\"([^\" ]*[^\" a-z])?($names)([^\" a-z][^\" ]*)?\"" lib |
        grep -vE '^lib/rundir/folder/files\.h:|#include|"(lib|share)/rankwise/')"
    while read -r macro; do
        grep -qw "$macro" "${list%.h}.c" || fail "$macro has no row in files.c"
    done < <(grep -oE 'RUNFILE_[A-Z_]+' "$list")
}

# Its variables, its commands and the lines that it writes. Help and messages may mention them.
test_only_one_module_talks_to_slurm() {
    local variables='("|[$][{]?!?)(SLURMD?|SRUN|SBATCH|SQUEUE)_'
    local commands='"(sbatch|srun|scontrol|squeue|sacct|scancel|sinfo|salloc)("| -|: | show)|[$][(]sbatch'
    local words="$variables|$commands|\"#SBATCH[ \"]*\"|DUE TO|CANCELLED AT|slurmstepd: "
    assert_has "$(grep -rlE "$words" "$ROOT/lib")" launch/slurm/queue.c
    assertEquals '' "$(cd "$ROOT" && grep -rnE "$words" lib | grep -v '^lib/launch/slurm/')"
}

# An archive would quietly link whichever came first.
test_no_two_modules_define_one_name() {
    local names
    names=$(nm -g --defined-only "$BUILD/obj/libtools.a" | awk 'NF == 3 { print $3 }' | sort)
    assert_has "$names" error_set
    assertEquals '' "$(uniq -d <<<"$names")"
}

test_links_in_the_manual_lead_somewhere() {
    local page link
    for page in "$ROOT/README.md" "$ROOT"/share/doc/{,*/}*.md; do
        while read -r link; do
            [[ -e ${page%/*}/$link ]] || fail "${page##*/} links to $link"
        done < <(grep -oE '\]\([^):#]+' "$page" | cut -c3-)
    done
}

test_every_page_is_in_the_manuals_index() {
    local page
    for page in "$ROOT"/share/doc/{,*/}*.md; do
        [[ $page == */README.md ]] || assert_has "$(<"$ROOT/share/doc/README.md")" "(${page#"$ROOT"/share/doc/})"
    done
}

# The RANKWISE_* names that the code reads from the environment or puts there.
variables_in_the_code() {
    (cd "$ROOT/lib" && grep -rhoE '("|\$\{?)RANKWISE_[A-Z0-9_]*[A-Z0-9]\b' --exclude-dir=include . |
        grep -oE 'RANKWISE.*' | sort -u)
}

test_each_variable_is_described_on_one_page() {
    local described
    described=$(cd "$ROOT/share/doc" && cut -d'|' -sf2 reference/environment.md internals/variables.md |
        grep -oE 'RANKWISE_[A-Z0-9_]*[A-Z0-9]\b' | sort -u)
    assert_has "$described" RANKWISE_OUT
    assertEquals 'only in the code (<) or the manual (>)' '' \
        "$(diff <(variables_in_the_code) - <<<"$described" | grep '^[<>]')"
}

test_each_recorder_that_can_be_turned_off_is_described() {
    local name count=0
    while read -r name; do
        assert_has "$(<"$ROOT/share/doc/reference/environment.md")" "| \`$name\` |"
        ((++count))
    done < <(grep -rhA2 '^RECORDER_PART(' "$ROOT/lib" | grep -oP '\.name = "\K\w+')
    assertNotEquals 0 "$count"
}

test_links_to_a_heading_lead_to_one() {
    local page link target
    for page in "$ROOT/README.md" "$ROOT"/share/doc/{,*/}*.md; do
        while read -r link; do
            target=${link%#*} target=${page%/*}/${target:-${page##*/}}
            sed -nE 's/^#+ //; T; s/[^[:alnum:] _-]//g; y/ /-/; p' "$target" | grep -ix -- "${link#*#}" >/dev/null ||
                fail "${page##*/} links to $link"
        done < <(grep -oE '\]\([^):#]*#[^)]+' "$page" | cut -c3-)
    done
}

run_tests "$@"
