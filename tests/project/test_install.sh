#!/usr/bin/env bash
# An installed tree, moved to a name with a blank in it, and used as the manual says.
# shellcheck source=../support/common.sh
source "$(dirname "$0")/../support/common.sh"

suite_setup() {
    TREE="$SUITE/moved tree"
    make -s -C "$ROOT" install PREFIX="$SUITE/first place" >install.log 2>&1 || cat install.log
    mv "$SUITE/first place" "$TREE"
    PATH=$TREE/bin:${PATH#"$ROOT/bin:"}
    PKG_CONFIG_PATH=$TREE/lib/pkgconfig
    cat >zone.c <<'END'
#include <rankwise.h>
int main(void) { RANKWISE_ZONE("installed"); return 0; }
END
}

assert_zone_was_recorded() {
    assert_json "$(merge-profiles --format json out)" '.zones[0].name == "installed"'
}

test_nothing_points_back_to_the_checkout() {
    assertEquals '' "$(find "$TREE" -type l \( -lname '/*' -o -xtype l \))"
    assertEquals '' "$(ldd "$TREE"/bin/* | grep -F -e "$ROOT/" -e 'not found')"
    assertEquals '' "$(grep -rlIF -e "$ROOT/" -e 'first place' "$TREE")"
}

test_the_heat_job_runs_from_elsewhere() {
    run bash "$TREE/share/rankwise/jobs/heat.slurm"
    assert_status 0
    assert_json "$(merge-profiles --format json out/*.prof)" '.complete and (.zones | length) > 1 and (.mpi | length) > 1'
}

test_each_command_has_a_man_page_and_a_completion() {
    local command
    for command in "$TREE"/bin/*; do
        command=${command##*/}
        assert_matches "$(grep -A1 '^.SH NAME' "$TREE/share/man/man1/$command.1")" "$command \\\\- [A-Z][a-z]+ "
        assertTrue "$command" "[ -f '$TREE/share/bash-completion/completions/$command' ]"
    done
}

test_make_builds_with_pkg_config() {
    cp "$SUITE/zone.c" .
    # shellcheck disable=SC2016 # for make to expand
    printf '%s\n' 'CFLAGS += $(shell pkg-config --cflags rankwise)' 'LDLIBS += $(shell pkg-config --libs rankwise)' >Makefile
    run env -u MAKEFLAGS make zone
    assert_status 0
    ./zone && assert_zone_was_recorded
}

test_cmake_turns_zones_on_and_off() {
    cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.10)
project(zones C)
find_package(Rankwise 0.1 REQUIRED)
add_executable(on "$SUITE/zone.c")
add_executable(off "$SUITE/zone.c")
target_link_libraries(on Rankwise::rankwise)
target_link_libraries(off Rankwise::disabled)
END
    run bash -c 'cmake -DCMAKE_PREFIX_PATH="$0" . && make' "$TREE"
    assert_status 0
    ./off && assertFalse 'nothing is recorded' '[ -e out ]'
    ./on && assert_zone_was_recorded
}

test_setup_with_no_root_names_what_to_ask_for() {
    # Hide the compilers, and be an ordinary user with no sudo.
    mkdir tools copy && chmod a+rx "$SHUNIT_TMPDIR"{/..,} .
    ln -s "$(command -v bash)" "$(command -v awk)" /usr/bin/{dirname,grep,tr,paste} tools
    cp -r "$ROOT"/lib/{sh,make} copy
    local as_user=()
    ((EUID != 0)) || as_user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
    run "${as_user[@]}" env PATH="$PWD/tools" bash copy/sh/setup.sh build
    assert_status 1
    assert_matches "$ERR" 'module load .*openmpi.*spack install .*libyaml.*apt-get install .*libyaml-dev.*dnf install .*libyaml-devel'
    assert_lacks "$ERR" slurm
}

run_tests "$@"
