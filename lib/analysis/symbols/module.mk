# For __cxa_demangle. Named by its soname, since a C++ compiler need not be installed.
TOOL_LIBS += -l:libstdc++.so.6
