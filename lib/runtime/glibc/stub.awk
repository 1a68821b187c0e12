# Reads moved.txt. Prints the C source of an empty `library`, and writes its version `script`.
$1 == library {
    version = only_version ? only_version : $2
    for (i = 3; i <= NF; i++) {
        print "void " $i "(void) {}"
        names[version] = names[version] " " $i ";"
    }
}

END {
    for (version in names)
        print version " { global:" names[version] " };" >script
}
