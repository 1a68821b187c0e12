# `make setup GOAL...`. The other makefiles look for compilers and libraries as they are read, so
# the goals are left to a second make, started once those are installed.
GOALS := $(filter-out setup,$(MAKECMDGOALS))
NEEDS := build $(if $(filter 0,$(HDF5)),,hdf5) $(if $(filter test% bench,$(GOALS)),test) \
         $(filter lint,$(GOALS))
JOBS ?= $(shell n=$$(nproc); echo $$((n < 8 ? n : 8)))

.PHONY: setup $(GOALS)
setup: ## install what is missing for the goals named after it, or say what to ask for
	@CC="$(CC)" MPICC="$(or $(MPICC),mpicc)" bash lib/sh/setup.sh $(NEEDS)
	@$(foreach goal,$(GOALS),$(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS)) $(goal) &&) :

$(GOALS): setup
	@:
