# Rankwise. `make help` lists the targets; share/doc/reference/building.md has the variables.
VERSION := 0.3.0

ifneq ($(filter setup,$(MAKECMDGOALS)),)
include lib/make/setup.mk
else
include lib/make/config.mk
include lib/make/tools.mk
include lib/make/cuda.mk
include $(wildcard lib/*/module.mk lib/*/*/module.mk tests/*/module.mk tests/*/*/module.mk)
include lib/make/check.mk
include lib/make/install.mk

.DEFAULT_GOAL := all
.PHONY: all demo help clean
all: $(TARGETS) ## build the commands and libraries

demo: all ## run the heat job here, with no Slurm, and print its profile
	@PATH="$(CURDIR)/bin:$$PATH" bash jobs/heat.slurm

help: ## list these targets
	@sed -n 's/^\([a-z][a-z0-9-]*\):.*## \(.*\)/\1\t\2/p' Makefile lib/make/setup.mk \
	    $(filter %.mk,$(MAKEFILE_LIST)) | sort | expand -t 20

clean: ## remove what was built; out/ is kept
	rm -rf $(BUILD) solver $(BIN)/*

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
endif
