#!/usr/bin/env bash
# The source keeps to what share/doc/architecture.md says, and the manual holds together.
# shellcheck source=../lib/common.sh
source "$(dirname "$0")/../lib/common.sh"

test_includes_point_down_the_layers() {
    local -A layer
    local level module file target
    while read -r level module; do
        layer[$module]=${level/guest/1}
    done < <(awk -F' *[|`]+ *' '$2 ~ /^([0-9]|guest)$/ { print $2, $4 }' "$ROOT/share/doc/architecture.md")

    while IFS=' ' read -r module file target; do
        if [[ -z ${layer[$module]-} ]]; then
            fail "lib/$module is not in architecture.md"
        elif [[ $target != "$module" ]] && { [[ $target == runtime ]] || ((layer[$target] >= layer[$module])); }; then
            fail "lib/$file includes $target"
        fi
    done < <(cd "$ROOT/lib" && grep -rE '^#include "[a-z]+/' . | sed -E 's|^\./(([a-z]+)/[^:]*):#include "([a-z]+)/.*|\2 \1 \3|')
    assertEquals 'the table was read' 0 "${layer[format]-}"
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
    for page in "$ROOT/README.md" "$ROOT"/share/doc/*.md; do
        while read -r link; do
            [[ -e ${page%/*}/$link ]] || fail "${page##*/} links to $link"
        done < <(grep -oE '\]\([^):#]+' "$page" | cut -c3-)
    done
}

test_every_page_is_in_the_manuals_index() {
    local page
    for page in "$ROOT"/share/doc/*.md; do
        [[ $page == */README.md ]] || assert_has "$(<"$ROOT/share/doc/README.md")" "(${page##*/})"
    done
}

run_tests "$@"
