/* names.h: the names that people use, from the ones that compilers make. The caller frees each. */
#ifndef RANKWISE_ANALYSIS_SYMBOLS_NAMES_H
#define RANKWISE_ANALYSIS_SYMBOLS_NAMES_H

/* SYMBOL demangled: "void demo::update<double>(int)", "solver::relax". Others stay as they are. */
char *name_in_full(const char *symbol);

/* With no return type, parameters, Fortran module or clone suffix: "demo::update<double>". */
char *name_in_short(const char *symbol);

/* A C++ type, as typeid names it, demangled. */
char *name_of_type(const char *mangled);

#endif
